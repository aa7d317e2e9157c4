use std::collections::VecDeque;

use foresail_series::Time;

/// A workload's pods. They start slowly and stop at once, the youngest first.
#[derive(Clone, Debug)]
pub struct Pods {
    startup: i64,
    replicas: u32,
    ready: u32,
    /// When each batch will be ready, and its size.
    starting: VecDeque<(Time, u32)>,
}

impl Pods {
    pub fn new(ready: u32, startup: i64) -> Self {
        Self { startup, replicas: ready, ready, starting: VecDeque::new() }
    }

    /// Ready and starting pods together: all are paid for.
    pub fn replicas(&self) -> u32 {
        self.replicas
    }

    pub fn ready(&self) -> u32 {
        self.ready
    }

    /// How many will be ready at `time` if the count is left alone.
    pub fn ready_at(&self, time: Time) -> u32 {
        let due = self.starting.iter().take_while(|&&(ready_at, _)| ready_at <= time);
        self.ready + due.map(|&(_, pods)| pods).sum::<u32>()
    }

    /// Sets the count, and lets the pods that are due become ready.
    #[inline]
    pub fn scale(&mut self, now: Time, replicas: u32) {
        if replicas > self.replicas {
            self.starting.push_back((now + self.startup, replicas - self.replicas));
        } else if replicas < self.replicas {
            self.stop(self.replicas - replicas);
        }
        self.replicas = replicas;
        while let Some(&(ready_at, pods)) = self.starting.front()
            && ready_at <= now
        {
            self.ready += pods;
            self.starting.pop_front();
        }
    }

    fn stop(&mut self, mut surplus: u32) {
        while let Some((_, youngest)) = self.starting.back_mut() {
            if *youngest > surplus {
                *youngest -= surplus;
                return;
            }
            surplus -= *youngest;
            self.starting.pop_back();
        }
        self.ready -= surplus;
    }
}
