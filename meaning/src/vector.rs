//! Vectors as they are stored: a little-endian `f32` scale, then a signed byte for each dimension.

/// Independent sums, which the compiler may keep in vector registers.
const LANES: usize = 16;

/// Shrinks a vector to a quarter of its size. Cosines move by about 0.001.
pub fn quantize(vector: &[f32]) -> Vec<u8> {
    let scale = vector.iter().fold(0.0_f32, |most, x| most.max(x.abs())) / f32::from(i8::MAX);
    let bytes = vector.iter().map(|x| ((x / scale).round() as i8).cast_unsigned());
    scale.to_le_bytes().into_iter().chain(bytes).collect()
}

/// The cosine of two unit vectors, the second from [`quantize`]. It is 0 if `stored` can't be from the same model.
pub fn similarity(query: &[f32], stored: &[u8]) -> f32 {
    let Some((scale, bytes)) = stored.split_first_chunk().filter(|(_, bytes)| bytes.len() == query.len()) else {
        return 0.0;
    };
    let ((query, query_rest), (bytes, bytes_rest)) = (query.as_chunks::<LANES>(), bytes.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (query, bytes) in query.iter().zip(bytes) {
        for lane in 0..LANES {
            sums[lane] += query[lane] * f32::from(bytes[lane].cast_signed());
        }
    }
    let rest = query_rest.iter().zip(bytes_rest).map(|(x, byte)| x * f32::from(byte.cast_signed()));
    let cosine = sums.into_iter().chain(rest).sum::<f32>() * f32::from_le_bytes(*scale);
    if cosine.is_finite() { cosine.clamp(-1.0, 1.0) } else { 0.0 }
}
