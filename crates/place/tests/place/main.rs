mod allocate;
mod classify;
mod library;
