use foresail_series::Series;

/// What was read, and how it was understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// The file or query, fit to show: it holds no credentials.
    pub origin: String,
    /// At least one. Several come from a long or wide file.
    pub traces: Vec<Trace>,
    /// The reader's choices, as a topic and a phrase: `("column", "requests")`. The step, unit and
    /// gaps are in each [`Series`] and are not repeated here.
    pub understood: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

/// One service's history.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub name: String,
    pub series: Series,
}
