//! Finds a scaler's demand in Prometheus, reads its past, and then a sample for each tick.

use std::sync::Arc;
use std::time::Duration;

use foresail_cluster::{DemandSpec, ScalerSpec};
use foresail_scale::Demand;
use foresail_series::{MINUTE, Series, Time};
use foresail_service::TICK;
use foresail_source::prometheus::{
    Client, Error, Feed, HistoryRequest, Preset, Query, Reading, Workload, read_history,
};
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tracing::warn;

use super::pacer::Lane;
use super::world::World;
use crate::control::Intake;

/// Those that name the workload itself, so that nothing need be guessed.
const REQUEST_METRICS: [Preset; 2] = [Preset::Istio, Preset::Linkerd];
const SAMPLE_TIMEOUT: Duration = Duration::from_secs(5);
const HISTORY_TIMEOUT: Duration = Duration::from_secs(120);
/// Two probes, the scrape interval and four chunks.
const SEARCH_QUERIES: usize = 7;
/// The tick that asks for the history waits this long for it, and then goes on without.
const SHORT_WAIT: Duration = Duration::from_secs(2);
const NO_TURN: &str = "the query had no turn: Prometheus is slow, or --max-queries is too low";
const RETRY: i64 = 30;
/// A rate that has fallen to this share is believed only if its scrape targets are up.
const SUSPECT_FALL: f64 = 0.95;
const ENOUGH_TARGETS: f64 = 0.8;

/// The one server that an operator reads. No resource can name another.
pub struct Prometheus {
    pub client: Client,
    /// Added to generated queries, such as the cluster's.
    pub labels: Vec<(String, String)>,
}

pub struct Found {
    /// `None` if the demand is CPU.
    pub query: Option<String>,
    pub past: Option<Series>,
    pub warnings: Vec<String>,
}

/// The scaler's query, or else a request metric of its workload, or else the CPU of `container`.
pub async fn find_demand(
    prometheus: Option<&Prometheus>,
    now: Time,
    namespace: &str,
    spec: &ScalerSpec,
    container: Option<String>,
) -> Result<Found, String> {
    let bare = |query: Option<String>, warnings| Ok(Found { query, past: None, warnings });
    let Some(Prometheus { client, labels }) = prometheus else {
        return match spec.demand.query {
            Some(_) => Err("demand.query needs an operator that has a Prometheus".to_owned()),
            None => bare(None, Vec::new()),
        };
    };
    let mut workload = Workload {
        name: spec.target_ref.name.clone(),
        namespace: Some(namespace.to_owned()),
        labels: labels.clone(),
    };
    let mut requests = spec.demand.query.clone().map(|query| (Query::Custom(query.clone()), query));
    for preset in REQUEST_METRICS.into_iter().filter(|_| spec.demand.container.is_none()) {
        if requests.is_none() {
            let probe = preset.query(&workload, 2 * MINUTE).map_err(|cause| cause.to_string())?;
            let found = sample(client, &probe, now).await?.0 != Reading::Absent;
            requests = found.then(|| {
                (Query::Ready { preset, workload: workload.clone(), window: None }, probe)
            });
        }
    }
    let (query, text) = match (requests, container) {
        (Some((query, text)), _) => (query, Some(text)),
        (None, Some(container)) => {
            workload.labels.push(("container".to_owned(), container));
            (Query::Ready { preset: Preset::Cpu, workload, window: None }, None)
        }
        (None, None) => return Err("no pod has the container to measure".to_owned()),
    };
    let request = HistoryRequest { step: Some(MINUTE), ..HistoryRequest::new(query, now - MINUTE) };
    match timeout(HISTORY_TIMEOUT, read_history(client, &request, |_, _| {})).await {
        Ok(Ok(mut history)) => Ok(Found {
            query: text.map(|_| history.feed.query().to_owned()),
            past: history.input.traces.pop().map(|trace| trace.series),
            warnings: history.input.warnings,
        }),
        // A new service, or a new Prometheus, has no past.
        Ok(Err(Error::Empty { .. })) => bare(text, Vec::new()),
        Ok(Err(cause)) if text.is_none() || matches!(cause, Error::TooHeavy(_)) => {
            bare(text, vec![format!("no history: {cause}")])
        }
        Ok(Err(cause)) => Err(cause.to_string()),
        Err(_) => bare(text, vec!["no history: it took too long to read".to_owned()]),
    }
}

/// The value a tick ago, when its scrapes have arrived, and the server's doubts about it.
async fn sample(client: &Client, query: &str, now: Time) -> Result<(Reading, Vec<String>), String> {
    // Not on the ticks' grid, which would leave a scaler with a late turn up to a tick behind.
    let at = now - TICK;
    let answer = timeout(SAMPLE_TIMEOUT, Feed::new(query, 1, at).read_to(client, at)).await;
    let late = |_| format!("{} gave no answer in {} s", client.server(), SAMPLE_TIMEOUT.as_secs());
    let samples = answer.map_err(late)?.map_err(|cause| cause.to_string())?;
    let reading = samples.iter().last().map_or(Reading::Absent, |(_, reading)| reading);
    Ok((reading, samples.doubts))
}

/// [`sample`], when its turn has come.
async fn paced_sample(
    world: &World,
    client: &Client,
    query: &str,
    now: Time,
) -> Result<(Reading, Vec<String>), String> {
    let turn = async {
        world.queries.turn(Lane::Urgent).await;
        world.open_queries.acquire().await
    };
    match timeout(SAMPLE_TIMEOUT, turn).await {
        Ok(_open) => sample(client, query, now).await,
        Err(_) => Err(NO_TURN.to_owned()),
    }
}

/// One scaler's line to its demand.
#[derive(Default)]
pub(super) struct Tap {
    /// What the search is, or was, for.
    wanted: Option<DemandSpec>,
    search: JoinSet<(Result<Found, String>, Option<OwnedSemaphorePermit>)>,
    /// The place among the histories in hand, until the engine has started from this one.
    place: Option<OwnedSemaphorePermit>,
    retry_at: Time,
    state: State,
    /// The highest rate since the scrape targets were last seen to be up.
    high_water: f64,
}

#[derive(Default)]
enum State {
    #[default]
    Reading,
    Failed(String),
    Cpu,
    Requests(String),
}

impl Tap {
    /// Carries the search on. When it ends, this gives the demand's past, if it has one.
    pub async fn open(
        &mut self,
        world: &Arc<World>,
        now: Time,
        namespace: &str,
        spec: &ScalerSpec,
        container: Option<String>,
    ) -> Option<Option<Series>> {
        if self.wanted.as_ref() != Some(&spec.demand) {
            *self = Self { wanted: Some(spec.demand.clone()), ..Self::default() };
        }
        let mut wait = Duration::ZERO;
        if matches!(self.state, State::Reading | State::Failed(_))
            && self.search.is_empty()
            && now >= self.retry_at
        {
            let (world, namespace, spec) = (world.clone(), namespace.to_owned(), spec.clone());
            self.search.spawn(async move {
                let prometheus = world.options.prometheus.as_ref();
                let place = world.histories.clone().acquire_owned().await.ok();
                let _turn = world.history_reads.acquire().await;
                for _ in (0..SEARCH_QUERIES).filter(|_| prometheus.is_some()) {
                    world.queries.turn(Lane::Routine).await;
                }
                let now = super::world::now();
                (Box::pin(find_demand(prometheus, now, &namespace, &spec, container)).await, place)
            });
            wait = SHORT_WAIT;
        }
        let ended = timeout(wait, self.search.join_next()).await.ok()??;
        let (found, place) = ended.unwrap_or_else(|cause| (Err(cause.to_string()), None));
        self.place = place;
        match found {
            Ok(Found { query, past, warnings }) => {
                warnings
                    .iter()
                    .for_each(|warning| warn!("{namespace}/{}: {warning}", spec.target_ref.name));
                self.state = query.map_or(State::Cpu, State::Requests);
                Some(past)
            }
            Err(cause) => {
                (self.state, self.retry_at) = (State::Failed(cause), now + RETRY);
                None
            }
        }
    }

    /// Whether the first search has yet to end.
    pub fn is_queued(&self) -> bool {
        matches!(self.state, State::Reading) && !self.search.is_empty()
    }

    /// The tick that was given the past is over.
    pub fn started(&mut self) {
        self.place = None;
    }

    /// Gives up a search that is of no use for now, so that its place goes to another.
    pub fn stand_back(&mut self) {
        self.search = JoinSet::new();
    }

    pub async fn read(&mut self, world: &World, now: Time) -> Intake {
        let (query, client) = match (&self.state, &world.options.prometheus) {
            (State::Requests(query), Some(prometheus)) => (query.clone(), &prometheus.client),
            (State::Failed(cause), _) => return Intake::Searching(cause.clone()),
            (State::Cpu, _) => return Intake::Cpu,
            _ => return Intake::Searching("reading the history".to_owned()),
        };
        let (demand, trouble) = match paced_sample(world, client, &query, now).await {
            Ok((Reading::Whole(rate), _)) => {
                match self.doubt(world, client, &query, now, rate).await {
                    None => (Demand::Exact(rate), None),
                    doubt => (Demand::Partial(rate), doubt),
                }
            }
            Ok((Reading::Partial(rate), doubts)) => {
                (Demand::Partial(rate), Some(doubts.join("; ")))
            }
            Ok((Reading::Absent, _)) => {
                (Demand::Unknown, Some("the query's result is empty".into()))
            }
            Ok((Reading::Unusable, _)) => (
                Demand::Unknown,
                Some("the query's value is negative, infinite or not a number".into()),
            ),
            Err(cause) => (Demand::Unknown, Some(cause)),
        };
        Intake::Requests { query, demand, trouble }
    }

    /// Why a rate that has fallen may be only a part of the true one.
    async fn doubt(
        &mut self,
        world: &World,
        client: &Client,
        query: &str,
        now: Time,
        rate: f64,
    ) -> Option<String> {
        if rate >= SUSPECT_FALL * self.high_water {
            self.high_water = self.high_water.max(rate);
            return None;
        }
        let coverage = Feed::new(query, TICK, now).coverage_query()?;
        // A recording rule has no targets, and a failure here says nothing against the rate.
        let (reading, _) = match paced_sample(world, client, &coverage, now).await {
            Err(cause) if cause == NO_TURN => return Some(cause),
            answer => answer.ok()?,
        };
        let few = reading.whole().filter(|share| *share < ENOUGH_TARGETS);
        if few.is_none() {
            self.high_water = rate;
        }
        few.map(|share| format!("only {:.0}% of the metric's scrape targets are up", 100.0 * share))
    }
}
