//! The page about what a pod can serve.

use foresail_backtest::figures::counted;
use foresail_profile::{
    LoadTest, LoadUnit, MEMORY_THRESHOLD, Profile, Sample, Sweep, Usage, Verdict, rounded,
};
use maud::{Markup, html};

use crate::InputNotes;
use crate::chart::axes::{Linear, compact};
use crate::chart::{frame, percent};
use crate::page::{Script, document};
use crate::parts::{brand, facts, section, titled_list};

const MIB: f64 = 1_048_576.0;
/// Latencies far past the bound are drawn at this multiple of it, or they would flatten the rest.
const TALLEST: f64 = 2.0;

type Point = (f64, f64);

/// Marks over two axes that start at zero.
#[derive(Default)]
struct Plot {
    up: String,
    across: String,
    dots: Vec<Marks>,
    lines: Vec<Marks>,
}

/// The style sheet's classes, the legend's words, and the points.
type Marks = (&'static str, String, Vec<Point>);

pub fn profile_page(name: &str, headline: &str, profile: &Profile, notes: InputNotes) -> String {
    let input = html! { (titled_list("Warnings", notes.warnings)) (facts(notes.facts)) };
    let content = html! {
        header { (brand("profile")) h1 { bdi { (name) } } p.scope { (headline) } }
        @if let Some(test) = profile.load_test() {
            @if test.sweeps.len() > 1 { (curve(test)) }
            @for sweep in test.sweeps.iter().filter(|sweep| !sweep.steps.is_empty()) { (steps(test, sweep)) }
        }
        @if let Some(usage) = &profile.usage { (regressions(usage)) }
        (section("input", "What this rests on", "", input))
    };
    document(name, Script::None, &content)
}

fn curve(test: &LoadTest) -> Markup {
    let measured = test.sweeps.iter().map(|sweep| (f64::from(sweep.pods), sweep.capacity));
    let most = test.sweeps.iter().map(|sweep| sweep.pods).max().unwrap_or(1);
    let mut plot = Plot {
        up: "Requests a second within the bound".into(),
        across: "Pods".into(),
        dots: vec![("engine", "Measured".into(), measured.collect())],
        ..Plot::default()
    };
    if let Some(curve) = test.curves().first() {
        let along = |pods: std::ops::RangeInclusive<u32>| {
            let stride = most.div_ceil(64) as usize;
            pods.step_by(stride).map(|pods| (f64::from(pods), curve.capacity.of(pods))).collect()
        };
        plot.lines.push((
            "engine",
            format!("{}: {}", curve.shape.name(), curve.formula),
            along(1..=most),
        ));
        plot.lines.push(("engine guess", "Not tested".into(), along(most..=2 * most)));
    }
    let lead = "The curve is the one that best foretold each count of pods from the others.";
    section("curve", "What more pods serve", lead, plot.draw())
}

fn steps(test: &LoadTest, sweep: &Sweep) -> Markup {
    let bound = test.bound.latency_seconds.map(|seconds| 1e3 * seconds);
    let judged = |wanted: fn(Verdict) -> bool| {
        let tallest = bound.map_or(f64::INFINITY, |bound| TALLEST * bound);
        let steps = sweep.steps.iter().filter(|step| wanted(step.verdict));
        steps.map(|step| (step.offered, (1e3 * step.latency_seconds).min(tallest))).collect()
    };
    let highest = sweep.steps.iter().map(|step| step.offered).fold(0.0, f64::max);
    let plot = Plot {
        up: format!("Milliseconds at p{}", test.bound.percentile),
        across: "Requests a second offered".into(),
        dots: vec![
            ("engine", "Within the bound".into(), judged(|verdict| verdict == Verdict::Within)),
            (
                "broken",
                "Too slow, failing or behind".into(),
                judged(|v| !matches!(v, Verdict::Within | Verdict::Unsent)),
            ),
            (
                "oracle",
                "The generator could not keep up".into(),
                judged(|verdict| verdict == Verdict::Unsent),
            ),
        ],
        lines: Vec::from_iter(bound.map(|bound| level("The bound", bound, highest))),
    };
    let title = format!("The sweep of {}", counted(sweep.pods as usize, "pod"));
    let clipped =
        bound.map_or("", |_| " Latencies over twice the bound are drawn at twice the bound.");
    let lead = format!(
        "The most served within the bound was {} requests a second.{clipped}",
        sweep.capacity
    );
    section(&format!("sweep-{}", sweep.pods), &title, &lead, plot.draw())
}

fn level(label: &str, height: f64, length: f64) -> Marks {
    ("broken guess", label.to_owned(), vec![(0.0, height), (length, height)])
}

fn regressions(usage: &Usage) -> Markup {
    let seen = usage.highest_load;
    let end = usage.capacity().map_or(seen, |(load, _)| load.max(seen));
    let across = match usage.unit {
        LoadUnit::Requests => "Requests a second, for one pod",
        LoadUnit::Cores => "Cores, for one pod",
    };
    let samples = |up: &str, of: &dyn Fn(&Sample) -> Option<f64>| {
        let points = usage.samples.iter().filter_map(|sample| Some((sample.load, of(sample)?)));
        let dots = vec![("oracle", "Samples".to_owned(), points.collect())];
        Plot { up: up.to_owned(), across: across.to_owned(), dots, lines: Vec::new() }
    };
    let fitted = |mut plot: Plot, at: &dyn Fn(f64) -> f64, threshold: Option<(&str, f64)>| {
        let between =
            |from: f64, to: f64| [from, to].map(|load| (load, at(load).max(0.0))).to_vec();
        plot.lines.push(("engine", "Fitted".into(), between(0.0, seen)));
        plot.lines.extend(
            (end > seen).then(|| ("engine guess", "Not observed".into(), between(seen, end))),
        );
        plot.lines.extend(threshold.map(|(label, height)| level(label, height, end)));
        plot.draw()
    };
    let full = usage.pod.cpu_cores.map(|cores| ("A full pod", 1e3 * cores));
    let cpu = samples("Millicores", &|sample| Some(1e3 * sample.cpu_cores));
    let threshold =
        usage.pod.memory_limit_bytes.map(|bytes| ("The threshold", MEMORY_THRESHOLD * bytes / MIB));
    let memory = samples("MiB", &|sample| Some(sample.memory_bytes? / MIB));
    let tallest = usage.knee.map_or(f64::INFINITY, |knee| TALLEST * knee.latency_seconds);
    let mut latency =
        samples("Milliseconds", &|sample| Some(1e3 * sample.latency_seconds?.min(tallest)));
    latency.lines.extend(
        usage.knee.map(|knee| {
            level(&format!("Passed at {}", knee.load), 1e3 * knee.latency_seconds, seen)
        }),
    );
    html! {
        @if usage.unit == LoadUnit::Requests {
            (section("cpu", "CPU against load", "", fitted(cpu, &|load| 1e3 * usage.cpu.at(load), full)))
        }
        @if let Some(line) = usage.memory {
            (section("memory", "Memory against load", "", fitted(memory, &|load| line.at(load) / MIB, threshold)))
        }
        @if usage.samples.iter().any(|sample| sample.latency_seconds.is_some()) {
            (section("latency", "Latency against load", "", latency.draw()))
        }
    }
}

impl Plot {
    fn draw(&self) -> Markup {
        let points = || self.dots.iter().chain(&self.lines).flat_map(|marks| &marks.2);
        let axis =
            |of: fn(&Point) -> f64| Linear::covering(0.0, points().map(of).fold(0.0, f64::max));
        let (across, up) = (axis(|point| point.0), axis(|point| point.1));
        let (x, y) =
            (|p: &Point| percent(across.place(p.0)), |p: &Point| percent(1.0 - up.place(p.1)));
        let content = html! {
            @for (class, _, points) in &self.dots {
                @for point in points {
                    circle class={ "point " (class) } cx=(x(point)) cy=(y(point)) r=(if points.len() > 30 { 3 } else { 5 }) {
                        title { (rounded(point.0)) ", " (rounded(point.1)) }
                    }
                }
            }
            @for (class, _, points) in &self.lines {
                g class={ "fit " (class) } {
                    @for (from, to) in points.iter().zip(points.iter().skip(1)) {
                        line x1=(x(from)) y1=(y(from)) x2=(x(to)) y2=(y(to)) {}
                    }
                }
            }
        };
        let description = format!("{} against {}", self.up, self.across.to_lowercase());
        let keys = self
            .dots
            .iter()
            .map(|marks| ("dot", marks))
            .chain(self.lines.iter().map(|marks| ("swatch", marks)));
        html! {
            figure {
                div.legend {
                    @for (shape, (class, label, _)) in keys.filter(|(_, marks)| !marks.2.is_empty()) {
                        span.key { span class={ (shape) " " (class) } {} (label) }
                    }
                }
                p.axis-title { (self.up) }
                div.plot.scatter { (frame(&description, &across.ticks(compact), &up.ticks(compact), content)) }
                p.axis-title.across { (self.across) }
            }
        }
    }
}
