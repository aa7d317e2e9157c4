mod cluster;
mod graph;
mod mmpp;
