mod league;
