//! The Prometheus client, against a real server and, for faults, against mocks.

mod credentials;
mod data;
mod faults;
mod mock;
mod presets;
mod real;
mod server;

use foresail_series::{Series, Time};
use foresail_source::prometheus::{
    Client, Config, Error, History, HistoryRequest, Query, read_history,
};

const END: Time = Time::from_unix(server::END);

fn request(query: &str, span: i64) -> HistoryRequest {
    HistoryRequest { span, ..HistoryRequest::new(Query::Custom(query.into()), END) }
}

async fn read(config: Config, request: &HistoryRequest) -> Result<History, Error> {
    read_history(&Client::new(config)?, request, |_, _| {}).await
}

fn series(history: &History) -> &Series {
    &history.input.traces[0].series
}

#[track_caller]
fn assert_mentions(text: impl ToString, phrases: &[&str]) {
    let text = text.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in: {text}");
    }
}
