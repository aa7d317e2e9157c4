//! The chart and the operator on a real cluster: whichever the kubeconfig names. They install
//! things and leave them there, so use one that is to be thrown away. See docs/lab.md.

mod demand;
mod faults;
mod modes;
mod outside;
mod printed;
mod profile;
mod resource;
#[path = "../cli/samples.rs"]
mod samples;
mod scan;
mod setup;
mod size;
mod soak;
mod targets;
mod tools;
mod tutorial;
