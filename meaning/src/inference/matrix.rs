//! The little linear algebra that the encoder needs. Shapes are checked when a model loads, so a mismatch here is a bug.

use std::slice::{ChunksExact, ChunksExactMut};

/// Row by row, and never without a column.
pub struct Matrix {
    width: usize,
    values: Vec<f32>,
}

/// Some of a matrix, or its transpose, without a copy.
#[derive(Clone, Copy)]
pub struct View<'a> {
    values: &'a [f32],
    /// Rows, then columns.
    shape: [usize; 2],
    strides: [usize; 2],
}

impl Matrix {
    pub fn new(width: usize, values: Vec<f32>) -> Self {
        assert!(width > 0 && values.len().is_multiple_of(width));
        Self { width, values }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn rows(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }

    pub fn rows_mut(&mut self) -> ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.width)
    }

    pub fn view(&self) -> View<'_> {
        self.columns(0, self.width)
    }

    pub fn columns(&self, first: usize, count: usize) -> View<'_> {
        assert!(first + count <= self.width);
        View { values: &self.values[first..], shape: [self.height(), count], strides: [self.width, 1] }
    }

    /// Adds to each row the next of `rows`.
    pub fn add<'a>(&mut self, rows: impl IntoIterator<Item = &'a [f32]>) {
        for (row, other) in self.rows_mut().zip(rows) {
            row.iter_mut().zip(other).for_each(|(value, other)| *value += other);
        }
    }

    pub fn transposed(&self) -> Self {
        // A few rows at a time, so that both sides stay in the processor's cache.
        const BAND: usize = 16;
        let mut result = Self::new(self.height(), vec![0.0; self.values.len()]);
        for (index, band) in self.values.chunks(BAND * self.width).enumerate() {
            for (column, target) in result.rows_mut().enumerate() {
                let sources = band[column..].iter().step_by(self.width);
                target[index * BAND..].iter_mut().zip(sources).for_each(|(target, source)| *target = *source);
            }
        }
        result
    }
}

impl View<'_> {
    pub fn transposed(self) -> Self {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        Self { values: self.values, shape: [columns, rows], strides: [across, down] }
    }

    pub fn times(self, other: View<'_>) -> Matrix {
        let ([height, depth], [other_height, width]) = (self.shape, other.shape);
        assert!(depth == other_height && self.is_in_bounds() && other.is_in_bounds());
        let mut product = Matrix::new(width, vec![0.0; height * width]);
        let [[a_down, a_across], [b_down, b_across]] =
            [self.strides, other.strides].map(|it| it.map(usize::cast_signed));
        let (a, b, c) = (self.values.as_ptr(), other.values.as_ptr(), product.values.as_mut_ptr());
        #[allow(unsafe_code)]
        // SAFETY: every element of both operands was just shown to lie within its slice, and the product is a new
        // buffer of exactly `height` rows of `width`.
        unsafe {
            let c_down = width.cast_signed();
            matrixmultiply::sgemm(
                height, depth, width, 1.0, a, a_down, a_across, b, b_down, b_across, 0.0, c, c_down, 1,
            );
        }
        product
    }

    fn is_in_bounds(&self) -> bool {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        rows > 0 && columns > 0 && (rows - 1) * down + (columns - 1) * across < self.values.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_of_parts_and_transposes() {
        let matrix = Matrix::new(3, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(matrix.view().times(matrix.view().transposed()).values, [14.0, 32.0, 32.0, 77.0]);
        assert_eq!(matrix.columns(1, 2).times(matrix.columns(0, 1)).values, [14.0, 29.0]);
    }

    #[test]
    fn a_transpose_swaps_every_element_whatever_the_height() {
        for height in [1, 16, 37] {
            let matrix = Matrix::new(5, (0..height * 5).map(|n| n as f32).collect());
            let expected: Vec<_> = (0..5).flat_map(|x| (0..height).map(move |y| (y * 5 + x) as f32)).collect();
            assert_eq!((matrix.transposed().width, matrix.transposed().values), (height, expected));
        }
    }
}
