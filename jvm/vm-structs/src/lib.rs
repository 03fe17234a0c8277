//! The tables in which HotSpot describes its own data for its serviceability agent, read from inside the JVM.
//!
//! They are constant, and complete as soon as the VM's library is loaded. A field is named `Type::_field`.

pub mod code_cache;
pub mod memory;

use std::ffi::{CStr, CString, c_char, c_void};

/// An error says in words what this JVM lacks.
pub type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
pub struct VmStructs {
    /// The handle of the VM's library, which is never closed.
    library: usize,
}

/// One of the tables: rows of one size, up to the first that has no name.
struct Table {
    first_row: usize,
    row_size: usize,
    name_column: usize,
}

impl VmStructs {
    /// Finds the tables in the library that holds `address`, such as that of any JNI function.
    pub fn of_library_at(address: usize) -> Result<VmStructs> {
        // SAFETY: all zeros are a valid `Dl_info`. `dladdr` reads nothing at the address, and on success gives a
        // loaded library's name, which `dlopen` only looks up.
        let library = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(address as *const c_void, &mut info) == 0 {
                return Err("the JVM's library cannot be found".into());
            }
            libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD)
        };
        let structs = VmStructs { library: library as usize };
        if library.is_null() || structs.symbol("gHotSpotVMStructs").is_err() {
            return Err("this JVM is not HotSpot's server VM".into());
        }
        Ok(structs)
    }

    /// Returns the address of something that the VM's library exports.
    pub fn symbol(&self, name: &str) -> Result<usize> {
        let symbol = CString::new(name).map_err(|_| missing(name))?;
        // SAFETY: the handle is open, and the name ends in a zero.
        let address = unsafe { libc::dlsym(self.library as *mut c_void, symbol.as_ptr()) };
        if address.is_null() { Err(missing(name)) } else { Ok(address as usize) }
    }

    /// Returns the offset of an instance field.
    pub fn offset(&self, field: &str) -> Result<usize> {
        self.field(field, "gHotSpotVMStructEntryOffsetOffset")
    }

    /// Returns the address of a static field.
    pub fn address(&self, field: &str) -> Result<usize> {
        self.field(field, "gHotSpotVMStructEntryAddressOffset").and_then(|address| match address {
            0 => Err(missing(field)),
            _ => Ok(address),
        })
    }

    /// Returns the value of a static field that the VM sets while it starts.
    pub fn static_pointer(&self, field: &str) -> Result<usize> {
        match memory::word(self.address(field)?) {
            Some(0) | None => Err(format!("this JVM has not set {field}")),
            Some(value) => Ok(value),
        }
    }

    pub fn size_of(&self, type_name: &str) -> Result<usize> {
        let table = self.table("Type", "TypeName")?;
        let row = table.rows_named(type_name).next().ok_or_else(|| missing(type_name))?;
        // SAFETY: the VM says that this column of a row holds 64 bits.
        Ok(unsafe { read(row + self.word("gHotSpotVMTypeEntrySizeOffset")?) })
    }

    pub fn int_constant(&self, name: &str) -> Result<i32> {
        let table = self.table("IntConstant", "Name")?;
        let row = table.rows_named(name).next().ok_or_else(|| missing(name))?;
        // SAFETY: the VM says that this column of a row holds 32 bits.
        Ok(unsafe { read(row + self.word("gHotSpotVMIntConstantEntryValueOffset")?) })
    }

    fn field(&self, field: &str, column: &str) -> Result<usize> {
        let (type_name, field_name) = field.rsplit_once("::").ok_or_else(|| missing(field))?;
        let name_column = self.word("gHotSpotVMStructEntryFieldNameOffset")?;
        let column = self.word(column)?;
        for row in self.table("Struct", "TypeName")?.rows_named(type_name) {
            // SAFETY: the VM says that the first of these columns holds a C string, and the second 64 bits.
            unsafe {
                if is_text(read(row + name_column), field_name) {
                    return Ok(read(row + column));
                }
            }
        }
        Err(missing(field))
    }

    fn table(&self, kind: &str, name_column: &str) -> Result<Table> {
        Ok(Table {
            first_row: self.word(&format!("gHotSpotVM{kind}s"))?,
            row_size: self.word(&format!("gHotSpotVM{kind}EntryArrayStride"))?,
            name_column: self.word(&format!("gHotSpotVM{kind}Entry{name_column}Offset"))?,
        })
    }

    fn word(&self, symbol: &str) -> Result<usize> {
        // SAFETY: each symbol that describes the tables is a variable of 64 bits.
        Ok(unsafe { read(self.symbol(symbol)?) })
    }
}

impl Table {
    fn rows_named<'a>(&self, name: &'a str) -> impl Iterator<Item = usize> + use<'a> {
        let name_column = self.name_column;
        // SAFETY: no row beyond the one with a null name is read.
        let name_in = move |row: usize| unsafe { read::<*const c_char>(row + name_column) };
        let rows = (self.first_row..).step_by(self.row_size).take_while(move |&row| !name_in(row).is_null());
        // SAFETY: a name that is not null is a C string.
        rows.filter(move |&row| unsafe { is_text(name_in(row), name) })
    }
}

fn missing(name: &str) -> String {
    format!("this JVM has no {name}")
}

/// # Safety
///
/// The address must be readable, aligned, and hold a `T`.
pub unsafe fn read<T: Copy>(address: usize) -> T {
    // SAFETY: the caller has promised that.
    unsafe { (address as *const T).read_volatile() }
}

/// # Safety
///
/// `text` must be null or a C string.
pub unsafe fn is_text(text: *const c_char, expected: &str) -> bool {
    // SAFETY: the caller has promised that.
    !text.is_null() && unsafe { CStr::from_ptr(text) }.to_bytes() == expected.as_bytes()
}
