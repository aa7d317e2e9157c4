//! Backtest results as one offline HTML page.
