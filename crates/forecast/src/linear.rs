//! The little linear algebra that least squares needs.

/// Solves `matrix · x = target` for a symmetric, positive definite, row-major matrix.
pub(crate) fn solve(mut matrix: Vec<f64>, mut target: Vec<f64>) -> Option<Vec<f64>> {
    let size = target.len();
    for row in 0..size {
        for column in 0..=row {
            let known: f64 =
                (0..column).map(|k| matrix[row * size + k] * matrix[column * size + k]).sum();
            let rest = matrix[row * size + column] - known;
            matrix[row * size + column] =
                if row == column { rest.sqrt() } else { rest / matrix[column * size + column] };
        }
    }
    for row in 0..size {
        let known: f64 = (0..row).map(|k| matrix[row * size + k] * target[k]).sum();
        target[row] = (target[row] - known) / matrix[row * size + row];
    }
    for row in (0..size).rev() {
        let known: f64 = (row + 1..size).map(|k| matrix[k * size + row] * target[k]).sum();
        target[row] = (target[row] - known) / matrix[row * size + row];
    }
    target.iter().all(|value| value.is_finite()).then_some(target)
}
