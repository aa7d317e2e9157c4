mod graph;
mod mmpp;
