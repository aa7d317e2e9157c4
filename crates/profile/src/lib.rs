//! What a pod can serve: curves and regressions from measurements.
