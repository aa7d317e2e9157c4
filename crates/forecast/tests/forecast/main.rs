mod league;
mod learned;
