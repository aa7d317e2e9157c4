//! Replays a service's history under each scaling policy and gives a verdict.
