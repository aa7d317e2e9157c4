mod admission;
mod jobs;
mod memory;
mod placement;
mod resource;
mod services;
mod story;
