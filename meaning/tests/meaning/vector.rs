use hookctl_meaning::{quantize, similarity};

fn unit(rng: &mut fastrand::Rng, len: usize) -> Vec<f32> {
    let vector: Vec<_> = (0..len).map(|_| rng.f32() - 0.5).collect();
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
    vector.iter().map(|x| x / length).collect()
}

#[test]
fn quantizing_keeps_the_cosine() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let len = rng.usize(1..800);
        let (a, b) = (unit(&mut rng, len), unit(&mut rng, len));
        let exact: f32 = a.iter().zip(&b).map(|(a, b)| a * b).sum();
        assert!((similarity(&a, &quantize(&b)) - exact).abs() < 0.005);
        assert!(similarity(&a, &quantize(&a)) > 0.995);
    }
}

#[test]
fn a_foreign_or_broken_vector_resembles_nothing() {
    for stored in [vec![], quantize(&[1.0]), quantize(&[0.0, 0.0]), vec![0xff; 6]] {
        assert_eq!(similarity(&[0.6, 0.8], &stored), 0.0);
    }
}
