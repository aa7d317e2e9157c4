mod adapt;
mod allocate;
mod classify;
mod lend;
mod library;
