//! Reads a safetensors file piece by piece.
//!
//! The format's own crate needs the whole file held or mapped, and a mapped file that shrinks kills the process. The
//! table of word vectors is up to four fifths of a model and a sentence needs a few of its rows, so it stays on disk.

use std::{
    collections::HashMap,
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
    sync::{Mutex, PoisonError},
    time::SystemTime,
};

use half::{bf16, f16};
use serde::Deserialize;
use serde_json::Value;

use super::{Attempt, matrix::Matrix};

const MAX_HEADER_BYTES: u64 = 16 << 20;

pub struct Weights {
    file: Mutex<File>,
    header: HashMap<String, Value>,
    data_start: u64,
    len: u64,
    modified: SystemTime,
}

#[derive(Deserialize)]
struct Listed {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

/// Where a tensor is, known to lie within the file.
struct Extent {
    number: Number,
    shape: Vec<usize>,
    start: u64,
    len: usize,
}

#[derive(Clone, Copy)]
enum Number {
    F32,
    F16,
    Bf16,
}

impl Weights {
    pub fn open(path: &Path) -> Attempt<Self> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        let mut prefix = [0; 8];
        let header_len = file.read_exact(&mut prefix).map_or(u64::MAX, |()| u64::from_le_bytes(prefix));
        if header_len > MAX_HEADER_BYTES.min(metadata.len()) {
            return Err("not a safetensors file (in a git clone, run `git lfs pull`)".into());
        }
        let mut header = vec![0; header_len as usize];
        file.read_exact(&mut header)?;
        Ok(Self {
            file: Mutex::new(file),
            header: serde_json::from_slice(&header)?,
            data_start: 8 + header_len,
            len: metadata.len(),
            modified: metadata.modified()?,
        })
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> Attempt<Vec<f32>> {
        let extent = self.extent(name)?;
        if extent.shape != shape {
            return Err(format!("{name} has the shape {:?}, not {shape:?}", extent.shape).into());
        }
        let mut bytes = vec![0; extent.len];
        self.read(extent.start, &mut bytes)?;
        Ok(extent.number.decode(&bytes))
    }

    /// How many rows a matrix has.
    pub fn height(&self, name: &str) -> Attempt<usize> {
        let [height @ (1..), _] = self.extent(name)?.shape[..] else {
            return Err(format!("{name} isn't a matrix").into());
        };
        Ok(height)
    }

    /// Some rows of a matrix, in the order given.
    pub fn rows(&self, name: &str, rows: &[u32], width: usize) -> Attempt<Matrix> {
        let (extent, height) = (self.extent(name)?, self.height(name)?);
        if extent.shape != [height, width] {
            return Err(format!("{name} has the shape {:?}, not rows of {width}", extent.shape).into());
        }
        let row_len = width * extent.number.size();
        let mut bytes = vec![0; rows.len() * row_len];
        for (&row, buffer) in rows.iter().zip(bytes.chunks_exact_mut(row_len)) {
            if row as usize >= height {
                return Err(format!("{name} has no row {row}").into());
            }
            self.read(extent.start + u64::from(row) * row_len as u64, buffer)?;
        }
        // What was read is covered by the checksum only if the file is as it was then.
        if self.file.lock().unwrap_or_else(PoisonError::into_inner).metadata()?.modified()? != self.modified {
            return Err("its weights changed while in use".into());
        }
        Ok(Matrix::new(width, extent.number.decode(&bytes)))
    }

    fn extent(&self, name: &str) -> Attempt<Extent> {
        // A model saved with a task's head has its encoder under a prefix.
        let entry = self.header.get(name).or_else(|| self.header.get(&format!("bert.{name}")));
        let Listed { dtype, shape, data_offsets: (start, end) } =
            Listed::deserialize(entry.ok_or_else(|| format!("{name} is missing"))?)?;
        let number = match dtype.as_str() {
            "F32" => Number::F32,
            "F16" => Number::F16,
            "BF16" => Number::Bf16,
            other => return Err(format!("{name} holds {other} numbers, which aren't supported").into()),
        };
        match shape.iter().try_fold(number.size(), |len, &size| len.checked_mul(size)) {
            Some(len)
                if end.checked_sub(start) == Some(len as u64) && end <= self.len.saturating_sub(self.data_start) =>
            {
                Ok(Extent { number, shape, start: self.data_start + start, len })
            }
            _ => Err(format!("{name} is cut short").into()),
        }
    }

    fn read(&self, start: u64, buffer: &mut [u8]) -> Attempt<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start))?;
        Ok(file.read_exact(buffer)?)
    }
}

impl Number {
    fn size(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
        }
    }

    fn decode(self, bytes: &[u8]) -> Vec<f32> {
        match self {
            Self::F32 => bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
            Self::F16 => bytes.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32()).collect(),
            Self::Bf16 => bytes.as_chunks().0.iter().map(|&bytes| bf16::from_le_bytes(bytes).to_f32()).collect(),
        }
    }
}
