//! Microbenchmarks, each of which presses on one shared resource with a dial for how hard.
//!
//! Each also reports its own pace, so it serves as the victim that shows what a workload causes.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, Read, Seek, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

const MEBIBYTE: usize = 1 << 20;
/// Words in a cache line, and in a page.
const LINE: usize = 8;
const PAGE: usize = 512;
/// Work and rest alternate this often, which is well within a scheduler's period.
const SLICE: Duration = Duration::from_millis(10);
const REPORT: Duration = Duration::from_secs(1);
/// What the kernel will buffer on a loopback connection.
const PACKET: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Cpu,
    /// Dependent loads from all over an array the size of a last-level cache.
    Cache,
    /// Memory that is kept resident.
    MemoryCapacity,
    /// Copies between arrays that no cache holds.
    MemoryBandwidth,
    /// Writes that are each flushed to the device.
    Storage,
    /// TCP over loopback: the kernel's network path, and not the link.
    Network,
}

#[derive(Clone, Debug)]
pub struct Contender {
    pub resource: Resource,
    /// From 0 to 1: the share of `bytes` that is held for memory capacity, and of the time otherwise.
    pub intensity: f64,
    pub threads: usize,
    /// The working set of all threads together, or the size of their files.
    pub bytes: usize,
    /// For storage's files.
    pub folder: PathBuf,
}

type Operation = Box<dyn FnMut() -> io::Result<()>>;

impl Resource {
    pub fn usual_bytes(self) -> usize {
        MEBIBYTE * if self == Self::Cache { 32 } else { 256 }
    }
}

impl Contender {
    /// Gives `report` the operations of each second, until it breaks.
    pub fn run(&self, mut report: impl FnMut(f64) -> ControlFlow<()>) -> io::Result<()> {
        let (operations, stop) = (AtomicU64::new(0), AtomicBool::new(false));
        thread::scope(|scope| {
            let (operations, stop) = (&operations, &stop);
            let start = |thread| scope.spawn(move || self.work(thread, operations, stop));
            let threads: Vec<_> = (0..self.threads).map(start).collect();
            while threads.iter().all(|thread| !thread.is_finished()) {
                let began = Instant::now();
                thread::sleep(REPORT);
                let done = operations.swap(0, Ordering::Relaxed) as f64;
                if report(done / began.elapsed().as_secs_f64()).is_break() {
                    break;
                }
            }
            stop.store(true, Ordering::Relaxed);
            let panicked = |_| Err(io::Error::other("a thread has panicked"));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(panicked))
        })
    }

    fn work(&self, thread: usize, operations: &AtomicU64, stop: &AtomicBool) -> io::Result<()> {
        let mut operation = self.prepare(thread)?;
        // Memory stays resident with little effort.
        let duty = if self.resource == Resource::MemoryCapacity {
            0.1
        } else {
            self.intensity.clamp(0.001, 1.0)
        };
        while !stop.load(Ordering::Relaxed) {
            let began = Instant::now();
            while began.elapsed() < SLICE.mul_f64(duty) {
                operation()?;
                operations.fetch_add(1, Ordering::Relaxed);
            }
            thread::sleep(began.elapsed().mul_f64(1.0 / duty - 1.0).min(REPORT));
        }
        Ok(())
    }

    fn prepare(&self, thread: usize) -> io::Result<Operation> {
        let bytes = (self.bytes / self.threads).max(2 * MEBIBYTE);
        Ok(match self.resource {
            Resource::Cpu => Box::new(|| {
                black_box((0..10_000).fold(black_box(1_u64), |state, _| scramble(state)));
                Ok(())
            }),
            Resource::Cache => touch(bytes, LINE),
            Resource::MemoryCapacity => {
                touch((bytes as f64 * self.intensity.clamp(0.001, 1.0)) as usize, PAGE)
            }
            Resource::MemoryBandwidth => stream(bytes),
            Resource::Storage => {
                let path = self.folder.join(format!("foresail-{}-{thread}", std::process::id()));
                let file = File::create_new(&path)?;
                // The open file outlives its name, so nothing is left behind however this ends.
                fs::remove_file(&path)?;
                flush(file, bytes)
            }
            Resource::Network => exchange()?,
        })
    }
}

/// A linear congruential step, with Knuth's MMIX constants.
fn scramble(state: u64) -> u64 {
    black_box(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407))
}

/// Each address depends on the last load, so nothing can be fetched ahead.
fn touch(bytes: usize, stride: usize) -> Operation {
    let mut words = vec![1_u64; (bytes / size_of::<u64>()).max(stride)];
    let (places, mut state) = (words.len() / stride, 1_u64);
    Box::new(move || {
        for _ in 0..1000 {
            let word = &mut words[(state >> 33) as usize % places * stride];
            state = scramble(state ^ *word);
            *word = state;
        }
        Ok(())
    })
}

fn stream(bytes: usize) -> Operation {
    let (mut memory, blocks, mut block) = (vec![1_u8; bytes], bytes / MEBIBYTE, 0);
    Box::new(move || {
        block = (block + 1) % blocks;
        let from = (block + blocks / 2) % blocks * MEBIBYTE;
        black_box(&mut memory).copy_within(from..from + MEBIBYTE, block * MEBIBYTE);
        Ok(())
    })
}

fn flush(mut file: File, bytes: usize) -> Operation {
    let block = vec![1_u8; MEBIBYTE / 4];
    Box::new(move || {
        if file.stream_position()? >= bytes as u64 {
            file.rewind()?;
        }
        file.write_all(&block)?;
        file.sync_data()
    })
}

fn exchange() -> io::Result<Operation> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let mut near = TcpStream::connect(listener.local_addr()?)?;
    near.set_nodelay(true)?;
    let (mut far, mut packet) = (listener.accept()?.0, vec![1_u8; PACKET]);
    Ok(Box::new(move || near.write_all(&packet).and_then(|()| far.read_exact(&mut packet))))
}
