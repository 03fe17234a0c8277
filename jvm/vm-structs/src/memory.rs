//! Reads of this process's memory through the kernel, which fail where a load would crash.

use std::ffi::c_void;

use crate::Result;

/// A seccomp filter may refuse the system call.
pub fn check_access() -> Result<()> {
    let probe = 1usize;
    if word(&raw const probe as usize).is_none() {
        return Err(format!("the sampler needs process_vm_readv, which fails: {}", std::io::Error::last_os_error()));
    }
    Ok(())
}

/// Fills `into` from `pieces`, of which each is an address and a length. It fails unless all of them are readable.
pub fn gather<const N: usize>(pieces: [(usize, usize); N], into: &mut [u8]) -> Option<()> {
    let local = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
    let remote = pieces.map(|(address, iov_len)| libc::iovec { iov_base: address as *mut c_void, iov_len });
    // SAFETY: the kernel writes only to `into`, and checks the addresses that it reads.
    let length = unsafe { libc::process_vm_readv(libc::getpid(), &local, 1, remote.as_ptr(), N as _, 0) };
    if length == into.len() as isize { Some(()) } else { None }
}

pub fn word(address: usize) -> Option<usize> {
    let mut bytes = [0; 8];
    gather([(address, 8)], &mut bytes)?;
    Some(usize::from_ne_bytes(bytes))
}

/// Reads the field at `offset` of an object whose address may be garbage.
pub fn word_at(object: usize, offset: usize) -> Option<usize> {
    word(object.checked_add(offset)?)
}

/// A copy of some of the VM's memory.
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn read(address: usize, length: usize) -> Option<Bytes> {
        let mut bytes = vec![0; length];
        gather([(address, length)], &mut bytes)?;
        Some(Bytes(bytes))
    }

    pub fn word(&self, offset: usize) -> Option<usize> {
        self.array(offset).map(usize::from_ne_bytes)
    }

    pub fn i32(&self, offset: usize) -> Option<i32> {
        self.array(offset).map(i32::from_ne_bytes)
    }

    /// Reads an `int` that is a size or an offset, and so is not negative.
    pub fn size(&self, offset: usize) -> Option<usize> {
        usize::try_from(self.i32(offset)?).ok()
    }

    pub fn u16(&self, offset: usize) -> Option<usize> {
        Some(u16::from_ne_bytes(self.array(offset)?).into())
    }

    fn array<const N: usize>(&self, offset: usize) -> Option<[u8; N]> {
        self.0.get(offset..)?.first_chunk().copied()
    }
}
