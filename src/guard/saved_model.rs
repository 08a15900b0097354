//! A model's saved bytes, which shrink to a fraction once they have been packed for the disk.

use std::fmt;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use zstd::{DEFAULT_COMPRESSION_LEVEL, Decoder, Encoder};

/// Copies share their bytes, so packing one, on any thread, shrinks them all.
#[derive(Clone, Default)]
pub(crate) struct SavedModel(Arc<Mutex<Form>>);

#[derive(Clone)]
enum Form {
    Plain(Arc<[u8]>),
    /// It is this `part` of what the pack unpacks to. The pack may refer to the bytes of a `base`.
    Packed {
        pack: Arc<[u8]>,
        part: Range<usize>,
        base: Option<SavedModel>,
    },
}

impl SavedModel {
    /// The models of these `lengths` in a pack that [`SavedModel::pack`] made. None is unpacked until it is needed.
    pub(crate) fn in_pack(pack: &Arc<[u8]>, lengths: &[usize], base: Option<&Self>) -> Vec<Self> {
        let mut end = 0;
        let next = |length: &usize| {
            end += length;
            let form = Form::Packed { pack: Arc::clone(pack), part: end - length..end, base: base.cloned() };
            Self(Arc::new(Mutex::new(form)))
        };
        lengths.iter().map(next).collect()
    }

    /// Compresses `models` together, and leaves out what they have in common with a `base`.
    ///
    /// One home's snapshots share half their bytes, and its live model shares most with the newest of them.
    pub(crate) fn pack(models: &[Self], base: Option<&Self>) -> Arc<[u8]> {
        if let Some(pack) = Self::pack_of(models).filter(|_| base.is_none()) {
            return pack;
        }
        let plain: Vec<_> = models.iter().map(Self::bytes).collect();
        let pack = compress(&plain, &base.map(Self::bytes).unwrap_or_default());
        let pack = pack.expect("any bytes can be compressed").into();
        let lengths = Vec::from_iter(plain.iter().map(|it| it.len()));
        for (model, packed) in models.iter().zip(Self::in_pack(&pack, &lengths, base)) {
            // The live model may be a snapshot too, even the base itself.
            if base.is_none() || matches!(model.form(), Form::Plain(_)) {
                *model.0.lock().unwrap_or_else(PoisonError::into_inner) = packed.form();
            }
        }
        pack
    }

    /// A damaged pack gives zeros, which the snapshot's checksum then shows up.
    pub(super) fn bytes(&self) -> Arc<[u8]> {
        match self.form() {
            Form::Plain(bytes) => bytes,
            Form::Packed { pack, part, base } => {
                let (base, mut start) = (base.map(|it| it.bytes()).unwrap_or_default(), vec![0; part.end]);
                let _ = Decoder::with_ref_prefix(&*pack, &base).and_then(|mut it| it.read_exact(&mut start));
                start[part].into()
            }
        }
    }

    /// The memory that it holds. A pack is counted with the first model in it.
    pub(super) fn memory_bytes(&self) -> usize {
        match self.form() {
            Form::Plain(bytes) => bytes.len(),
            Form::Packed { pack, part, .. } if part.start == 0 => pack.len(),
            Form::Packed { .. } => 0,
        }
    }

    /// The pack with no base that begins with just these models, if they are in one already.
    fn pack_of(models: &[Self]) -> Option<Arc<[u8]>> {
        let Form::Packed { pack: first, base: None, .. } = models.first()?.form() else { return None };
        let mut end = 0;
        for model in models {
            match model.form() {
                Form::Packed { pack, part, .. } if Arc::ptr_eq(&pack, &first) && part.start == end => {
                    end = part.end
                }
                _ => return None,
            }
        }
        Some(first)
    }

    fn form(&self) -> Form {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

fn compress(parts: &[Arc<[u8]>], base: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = Encoder::with_ref_prefix(Vec::new(), DEFAULT_COMPRESSION_LEVEL, base)?;
    encoder.set_pledged_src_size(Some(parts.iter().map(|part| part.len() as u64).sum()))?;
    parts.iter().try_for_each(|part| encoder.write_all(part))?;
    encoder.finish()
}

impl Default for Form {
    fn default() -> Self {
        Self::Plain(Arc::default())
    }
}

impl From<Arc<[u8]>> for SavedModel {
    fn from(bytes: Arc<[u8]>) -> Self {
        Self(Arc::new(Mutex::new(Form::Plain(bytes))))
    }
}

impl fmt::Debug for SavedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SavedModel")
    }
}
