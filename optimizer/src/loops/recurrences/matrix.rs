//! Small square matrices of wrapping integers. The low 32 bits of a result are right for `Int`s.

use std::ops::Index;

/// By rows.
#[derive(Clone, PartialEq)]
pub struct Matrix(pub Vec<Vec<i64>>);

impl Matrix {
    pub fn identity(size: usize) -> Matrix {
        Matrix((0..size).map(|row| (0..size).map(|column| i64::from(row == column)).collect()).collect())
    }

    pub fn power(&self, exponent: u32) -> Matrix {
        (0..exponent).fold(Matrix::identity(self.0.len()), |product, _| product.times(self))
    }

    fn times(&self, other: &Matrix) -> Matrix {
        let entry = |row: &[i64], column: usize| {
            let products = row.iter().zip(&other.0).map(|(factor, theirs)| factor.wrapping_mul(theirs[column]));
            products.fold(0, i64::wrapping_add)
        };
        Matrix(self.0.iter().map(|row| (0..row.len()).map(|column| entry(row, column)).collect()).collect())
    }
}

impl Index<usize> for Matrix {
    type Output = [i64];

    fn index(&self, row: usize) -> &[i64] {
        &self.0[row]
    }
}
