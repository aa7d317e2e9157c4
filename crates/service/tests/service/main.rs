mod hpa;
mod manifest;
mod properties;
mod serving;
