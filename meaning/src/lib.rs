//! Sentence embeddings for hookctl's search by meaning.
