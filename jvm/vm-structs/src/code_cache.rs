//! Finds the blob that holds a pc, without the VM's lock.
//!
//! Other threads change the code cache meanwhile, so a wild pc may find garbage. But the VM commits a heap's memory
//! before it raises the heap's bound, and never gives it back. Every read is checked against that bound.

#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

use crate::memory::{self, Bytes};
use crate::{Result, VmStructs, read};

/// In a segment map, this marks a segment that is in no block. Any other byte is a step back towards a block's start.
const UNUSED_SEGMENT: u8 = 0xff;
const MAX_SEGMENT_STEPS: usize = 4096;

pub struct CodeCache {
    heaps: Vec<Heap>,
    block_header_size: usize,
    block_is_used: usize,
    blob_kind: usize,
    blob_size: usize,
    blob_code: usize,
    blob_frame_words: usize,
    blob_frame_complete: usize,
    kinds: Vec<(u8, Kind)>,
}

struct Heap {
    memory: Space,
    segment_map: Space,
    segment_shift: u32,
}

/// One of the VM's `VirtualSpace`s.
pub struct Space {
    start: usize,
    /// The address of the field that says where the committed memory ends.
    end_field: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Nmethod,
    /// It moves arguments between the interpreter's convention and compiled code's, or links a method handle.
    Adapter,
    Upcall,
    Stub,
}

#[derive(Clone, Copy)]
pub struct Blob<'a> {
    space: &'a Space,
    pub address: usize,
    pub kind: Kind,
    pub code: usize,
    end: usize,
    /// This includes the return address. It is 0 or less for a blob whose frames have no fixed size.
    pub frame_words: isize,
}

impl CodeCache {
    pub fn new(vm: VmStructs) -> Result<CodeCache> {
        let kind = |name: &str, kind: Kind| vm.int_constant(name).map(|value| (value as u8, kind));
        Ok(CodeCache {
            heaps: heaps(vm)?,
            block_header_size: vm.size_of("HeapBlock")?,
            block_is_used: vm.offset("HeapBlock::Header::_used")?,
            blob_kind: vm.offset("CodeBlob::_kind")?,
            blob_size: vm.offset("CodeBlob::_size")?,
            blob_code: vm.offset("CodeBlob::_code_offset")?,
            blob_frame_words: vm.offset("CodeBlob::_frame_size")?,
            blob_frame_complete: vm.offset("CodeBlob::_frame_complete_offset")?,
            kinds: vec![
                kind("CodeBlobKind::Nmethod", Kind::Nmethod)?,
                kind("CodeBlobKind::Adapter", Kind::Adapter)?,
                kind("CodeBlobKind::MHAdapter", Kind::Adapter)?,
                kind("CodeBlobKind::Upcall", Kind::Upcall)?,
            ],
        })
    }

    pub fn contains(&self, pc: usize) -> bool {
        self.heap_of(pc).is_some()
    }

    pub fn is_nmethod(&self, address: usize) -> bool {
        self.find(address).is_some_and(|blob| blob.address == address && blob.kind == Kind::Nmethod)
    }

    pub fn find(&self, pc: usize) -> Option<Blob<'_>> {
        let heap = self.heap_of(pc)?;
        let (space, block) = (&heap.memory, heap.block_of(pc)?);
        if space.bytes(block.wrapping_add(self.block_is_used))? == [0] {
            return None;
        }
        let address = block.wrapping_add(self.block_header_size);
        let int = |field: usize| Some(i32::from_ne_bytes(space.bytes(address.wrapping_add(field))?) as isize);
        let [kind] = space.bytes(address.wrapping_add(self.blob_kind))?;
        let blob = Blob {
            space,
            address,
            kind: self.kinds.iter().find(|known| known.0 == kind).map_or(Kind::Stub, |known| known.1),
            code: address.wrapping_add_signed(int(self.blob_code)?),
            end: address.wrapping_add_signed(int(self.blob_size)?),
            frame_words: int(self.blob_frame_words)?,
        };
        if blob.contains(pc) { Some(blob) } else { None }
    }

    /// Returns the pc at which a blob's prologue has ended, if the blob says so.
    pub fn frame_complete(&self, blob: &Blob) -> Option<usize> {
        let offset = i16::from_ne_bytes(blob.bytes(blob.address.wrapping_add(self.blob_frame_complete))?);
        Some(blob.code.wrapping_add(usize::try_from(offset).ok()?))
    }

    fn heap_of(&self, pc: usize) -> Option<&Heap> {
        self.heaps.iter().find(|heap| pc >= heap.memory.start && pc < heap.memory.end())
    }
}

impl Heap {
    fn block_of(&self, pc: usize) -> Option<usize> {
        let mut segment = pc.wrapping_sub(self.memory.start).wrapping_shr(self.segment_shift);
        for _ in 0..MAX_SEGMENT_STEPS {
            match self.segment_map.bytes(self.segment_map.start.wrapping_add(segment))? {
                [0] => return Some(self.memory.start.wrapping_add(segment.wrapping_shl(self.segment_shift))),
                [UNUSED_SEGMENT] => return None,
                [step] => segment = segment.checked_sub(step.into())?,
            }
        }
        None
    }
}

impl Space {
    fn end(&self) -> usize {
        // SAFETY: the VM never frees a `CodeHeap`, of which this is a field.
        unsafe { read(self.end_field) }
    }

    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        if address < self.start || address.checked_add(N)? > self.end() {
            return None;
        }
        // SAFETY: the bytes are committed, and need no alignment.
        Some(unsafe { read(address) })
    }
}

impl Blob<'_> {
    pub fn contains(&self, pc: usize) -> bool {
        pc >= self.address && pc < self.end
    }

    pub fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        self.space.bytes(address)
    }

    /// Reads the bytes that end at an address.
    pub fn bytes_before<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        self.bytes(address.wrapping_sub(N))
    }

    /// Reads an `int` of the header.
    pub fn int(&self, field: usize) -> Option<i32> {
        self.bytes(self.address.wrapping_add(field)).map(i32::from_ne_bytes)
    }

    /// Returns the address that a field of the header gives as an offset from the blob.
    pub fn address_in(&self, field: usize) -> Option<usize> {
        Some(self.address.wrapping_add_signed(self.int(field)? as isize))
    }
}

/// The VM makes all its heaps while it starts.
fn heaps(vm: VmStructs) -> Result<Vec<Heap>> {
    let list = vm.static_pointer("CodeCache::_heaps")?;
    let (length, data) = (vm.offset("GrowableArrayBase::_len")?, vm.offset("GrowableArray<int>::_data")?);
    let (code, segment_map) = (vm.offset("CodeHeap::_memory")?, vm.offset("CodeHeap::_segmap")?);
    let (low, high) = (vm.offset("VirtualSpace::_low")?, vm.offset("VirtualSpace::_high")?);
    let segment_shift = vm.offset("CodeHeap::_log2_segment_size")?;
    let size_at = |object: usize, field: usize| Bytes::read(object.wrapping_add(field), 4)?.size(0);
    let space = |at: usize| Some(Space { start: memory::word_at(at, low)?, end_field: at.wrapping_add(high) });
    let read_heaps = || {
        let mut heaps = Vec::new();
        for index in 0..size_at(list, length)? {
            let heap = memory::word_at(memory::word_at(list, data)?, index.wrapping_mul(8))?;
            heaps.push(Heap {
                memory: space(heap.wrapping_add(code))?,
                segment_map: space(heap.wrapping_add(segment_map))?,
                segment_shift: size_at(heap, segment_shift)? as u32,
            });
        }
        Some(heaps)
    };
    read_heaps().ok_or_else(|| "the JVM's code cache cannot be read".into())
}
