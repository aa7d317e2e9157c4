mod copy;
mod schema;
