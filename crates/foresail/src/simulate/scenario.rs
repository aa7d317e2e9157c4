//! From a scenario's file, and the files that it names, to what is simulated.

use std::path::Path;

use foresail_backtest::Setup;
use foresail_forecast::{Roster, model_names};
use foresail_scale::Settings;
use foresail_series::{Calendar, HOUR, Series};
use foresail_service::{Behavior, Capacity, HpaSpec};
use foresail_sim::Traffic;
use foresail_sim::graph::{Call, Node, Scenario};
use foresail_source::file::{self, Location, Options};

use super::schema::{CallGraph, Load, Rise, Service, parse};
use crate::failure::Failure;
use crate::output;
use crate::trace::{DEFAULT_START, read_model};

const DEFAULT_TARGET: u32 = 70;
const DEFAULT_MAX_REPLICAS: u32 = 10_000;

pub fn read(path: &Path, text: &str, seed: Option<u64>) -> Result<Scenario, Failure> {
    let folder = path.parent().unwrap_or(Path::new(""));
    parse::<CallGraph>(text)
        .and_then(|graph| build(&CallGraph { seed: seed.unwrap_or(graph.seed), ..graph }, folder))
        .map_err(|cause| Failure::bad_input(format!("{}: {cause}", path.display())))
}

fn build(graph: &CallGraph, folder: &Path) -> Result<Scenario, String> {
    if !graph.defaults.load.is_empty() || !graph.defaults.calls.is_empty() {
        return Err("`load` and `calls` belong to a service, not to the defaults".to_owned());
    }
    let calendar = graph
        .time_zone
        .as_deref()
        .map(Calendar::in_zone)
        .transpose()
        .map_err(|cause| cause.to_string())?;
    let builder = Builder { graph, folder, calendar: calendar.unwrap_or_default() };
    let services = graph.services.iter().map(|(name, service)| {
        let node = builder.node(name, service.as_ref().unwrap_or(&Service::default()));
        node.map_err(|cause| format!("service {name:?}: {cause}"))
    });
    let services: Vec<Node> = services.collect::<Result<_, _>>()?;
    // A trace keeps its own time of day and weekday.
    let first_trace =
        services.iter().flat_map(|node| &node.load).find_map(|traffic| match traffic {
            Traffic::Trace { series, .. } => Some(series.start()),
            _ => None,
        });
    let scenario = Scenario {
        start: first_trace.unwrap_or(DEFAULT_START),
        duration: graph.duration.0,
        warm_up: graph.warm_up.0,
        seed: graph.seed,
        noise: graph.noise.unwrap_or(true),
        services,
    };
    scenario.check().map_err(|cause| cause.to_string())?;
    Ok(scenario)
}

struct Builder<'a> {
    graph: &'a CallGraph,
    /// Files are named from here.
    folder: &'a Path,
    calendar: Calendar,
}

impl Builder<'_> {
    fn node(&self, name: &str, own: &Service) -> Result<Node, String> {
        let shared = &self.graph.defaults;
        let policy =
            own.policy.or(shared.policy).map_or(Some(Default::default()), |scaler| scaler.0);
        let mut setup = self.setup(own)?;
        setup.engine.policy = policy.unwrap_or_default();
        let calls = own.calls.iter().map(|call| Call {
            service: call.service.clone(),
            probability: call.probability.unwrap_or(1.0),
            times: call.times.unwrap_or(1),
        });
        Ok(Node {
            name: name.to_owned(),
            setup,
            managed: policy.is_some(),
            load: own
                .load
                .iter()
                .map(|load| traffic(load, self.folder, &self.calendar))
                .collect::<Result<_, _>>()?,
            calls: calls.collect(),
            parallel: own.parallel.or(shared.parallel).unwrap_or(false),
        })
    }

    fn setup(&self, own: &Service) -> Result<Setup, String> {
        let shared = &self.graph.defaults;
        let rate = own
            .pod_capacity
            .or(shared.pod_capacity)
            .ok_or("give a podCapacity, here or in the defaults")?;
        let capacity = Capacity::per_pod(rate).map_err(|cause| cause.to_string())?;
        let models = own.models.as_ref().or(shared.models.as_ref());
        if models.is_some_and(|names| {
            names.is_empty() || names.iter().any(|name| !model_names().contains(&name.as_str()))
        }) {
            return Err(format!("its models must be one or more of {}", model_names().join(", ")));
        }
        let usual = Setup::new(Settings::new(capacity, hpa(own, shared)?));
        let engine = Settings {
            mode: own.mode.or(shared.mode).map_or(usual.engine.mode, |name| name.0),
            startup: own.startup.or(shared.startup).map_or(usual.engine.startup, |time| time.0),
            metric_delay: own
                .metric_delay
                .or(shared.metric_delay)
                .map_or(usual.engine.metric_delay, |time| time.0),
            safety_target: own
                .safety_target
                .or(shared.safety_target)
                .map_or(usual.engine.safety_target, |target| target.0),
            shortfall_cost: own
                .shortfall_cost
                .or(shared.shortfall_cost)
                .unwrap_or(usual.engine.shortfall_cost),
            excess: own.excess.or(shared.excess).unwrap_or(usual.engine.excess),
            roster: models.cloned().map(Roster::Only),
            calendar: self.calendar.clone(),
            seed: self.graph.seed,
            ..usual.engine
        };
        Ok(Setup {
            engine,
            timeout: own.timeout.or(shared.timeout).map_or(usual.timeout, |time| time.0),
            service_time: own
                .service_time
                .or(shared.service_time)
                .map_or(usual.service_time, |time| time.0),
            ..usual
        })
    }
}

/// Files are named from `folder`.
pub fn traffic(load: &Load, folder: &Path, calendar: &Calendar) -> Result<Traffic, String> {
    Ok(match *load {
        Load::Constant(rate) => Traffic::Constant(rate),
        Load::Ramp(Rise { from, to, after, over }) => {
            Traffic::Ramp { from, to, after: after.0, over: over.0 }
        }
        Load::Exponential(Rise { from, to, after, over }) => {
            Traffic::Exponential { from, to, after: after.0, over: over.0 }
        }
        Load::Sine { low, high, period } => Traffic::Sine { low, high, period: period.0 },
        Load::Spike { rate, after, lasting } => {
            Traffic::Spike { rate, after: after.0, lasting: lasting.0 }
        }
        Load::Mmpp { ref file, volume } => Traffic::Mmpp {
            model: read_model(&folder.join(file)).map_err(|cause| cause.to_string())?,
            volume: volume.unwrap_or(1.0),
        },
        Load::Trace { ref file, ref service, volume } => Traffic::Trace {
            series: trace(&folder.join(file), service.as_ref(), calendar)?,
            volume: volume.unwrap_or(1.0),
        },
    })
}

fn trace(path: &Path, service: Option<&String>, calendar: &Calendar) -> Result<Series, String> {
    let location = Location::Path(path);
    let services = service.into_iter().cloned().collect();
    let options = Options { calendar: calendar.clone(), services, ..Options::default() };
    let input = file::read(location, &options, &|_, _| {})
        .map_err(|cause| format!("{location}: {cause}"))?;
    input.warnings.iter().for_each(|warning| output::warn(format_args!("{location}: {warning}")));
    let [trace] = <[_; 1]>::try_from(input.traces).map_err(|traces| {
        format!("{location} holds {} services; choose one with `service`", traces.len())
    })?;
    Ok(trace.series)
}

fn hpa(own: &Service, shared: &Service) -> Result<HpaSpec, String> {
    let (own, shared) = (&own.hpa, &shared.hpa);
    let window = own.scale_down_window.or(shared.scale_down_window);
    if window.is_some_and(|window| window.0 > HOUR) {
        return Err("an HPA's scaleDownWindow is at most 1h".to_owned());
    }
    let stock = HpaSpec::stock(
        own.target.or(shared.target).map_or(DEFAULT_TARGET, |target| target.0),
        own.min_replicas.or(shared.min_replicas).unwrap_or(1),
        own.max_replicas.or(shared.max_replicas).unwrap_or(DEFAULT_MAX_REPLICAS),
    );
    Ok(HpaSpec { behavior: window.map(|window| Behavior::with_down_window(window.0)), ..stock })
}
