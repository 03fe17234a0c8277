//! HotSpot's version, options and flags, read from its memory. This must work on any JDK, to decline there.

use std::ffi::{CStr, OsStr, c_char};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use jni::JavaVM;
use lanner_conditions::{JvmOptions, check_modules, check_options, check_version, release_file};
use lanner_vm_structs::{VmStructs, is_text, read};

use crate::options::{Options, application_name};

pub struct Vm {
    pub structs: VmStructs,
    /// The path of `libjvm.so`.
    library: PathBuf,
}

impl Vm {
    pub fn of(java_vm: &JavaVM) -> Result<Vm> {
        // SAFETY: a `JavaVM` points to its table of functions, which lies in the VM's library.
        let table = unsafe { *java_vm.get_java_vm_pointer() } as usize;
        Ok(Vm { structs: VmStructs::of_library_at(table).map_err(Error::msg)?, library: library_at(table)? })
    }

    /// The error says why Lanner cannot work.
    pub fn check(&self, options: &Options) -> Result<()> {
        check_version(self.version()?)?;
        ensure!(self.flag("EnableJVMCI").is_some(), "this JVM was built without JVMCI");
        let release = self.library.ancestors().nth(3).and_then(|home| fs::read_to_string(home.join("release")).ok());
        if let Some(modules) = release.as_deref().and_then(release_file::modules) {
            check_modules(&modules)?;
        }
        check_options(&self.options()?, options.replaces_c2)?;
        // A JDK may set these by itself.
        ensure!(options.replaces_c2 || !self.is_on("UseJVMCICompiler"), "this JVM uses another JVMCI compiler");
        ensure!(self.is_on("UseCompiler"), "this JVM compiles nothing");
        Ok(())
    }

    fn version(&self) -> Result<u32> {
        // Up to JDK 8, the VM had version numbers of its own, and the last of them was 25.
        if self.structs.address("Abstract_VM_Version::_vm_security_version").is_err() {
            return Ok(8);
        }
        // SAFETY: the field is an int.
        unsafe { self.static_field("Abstract_VM_Version::_vm_major_version") }
    }

    fn options(&self) -> Result<JvmOptions> {
        let from_file = self.texts("Arguments::_jvm_flags_array", "Arguments::_num_jvm_flags")?;
        let mut options: Vec<String> = from_file.iter().map(|flag| format!("-XX:{flag}")).collect();
        options.extend(self.texts("Arguments::_jvm_args_array", "Arguments::_num_jvm_args")?);
        Ok(JvmOptions(options))
    }

    pub fn application(&self) -> String {
        // SAFETY: the field is null or a C string, and never changes.
        let command = unsafe { self.static_field("Arguments::_java_command").map(|command| text(command)) };
        application_name(&command.unwrap_or_default())
    }

    fn texts(&self, array_field: &str, length_field: &str) -> Result<Vec<String>> {
        // SAFETY: the fields are an array of C strings and its length, an int. The VM has finished with both.
        unsafe {
            let array: *const *const c_char = self.static_field(array_field)?;
            let length: u32 = self.static_field(length_field)?;
            Ok((0..length as usize).map(|index| text(*array.add(index))).collect())
        }
    }

    /// # Safety
    ///
    /// The field must hold a `T`.
    unsafe fn static_field<T: Copy>(&self, name: &str) -> Result<T> {
        // SAFETY: the address is the field's, and the caller has promised its type.
        Ok(unsafe { read(self.structs.address(name).map_err(Error::msg)?) })
    }

    /// Returns the address of a flag's value.
    fn flag(&self, name: &str) -> Option<usize> {
        let size = self.structs.size_of("JVMFlag").ok()?;
        let name_offset = self.structs.offset("JVMFlag::_name").ok()?;
        let value_offset = self.structs.offset("JVMFlag::_addr").ok()?;
        // SAFETY: the fields are the constant table of flags and its length. An entry's name is null or a C string.
        unsafe {
            let table: usize = self.static_field("JVMFlag::flags").ok()?;
            let length: usize = self.static_field("JVMFlag::numFlags").ok()?;
            let mut entries = (0..length).map(|index| table + index * size);
            let entry = entries.find(|entry| is_text(read(entry + name_offset), name))?;
            Some(read(entry + value_offset))
        }
    }

    pub fn is_on(&self, flag: &str) -> bool {
        // SAFETY: every flag's value has at least one byte.
        self.flag(flag).is_some_and(|address| unsafe { read::<u8>(address) } != 0)
    }

    /// # Safety
    ///
    /// The flag must be a size.
    pub unsafe fn size(&self, flag: &str) -> Option<usize> {
        // SAFETY: the caller has promised the type.
        self.flag(flag).map(|address| unsafe { read(address) })
    }

    /// # Safety
    ///
    /// The flag must be a boolean. No other thread may run, and nothing may rest on its earlier value.
    pub unsafe fn set(&self, flag: &str, is_on: bool) -> Result<()> {
        let address = self.flag(flag).with_context(|| format!("this JVM has no {flag}"))?;
        // SAFETY: the address is that of a boolean variable, which the caller has to itself.
        unsafe { (address as *mut bool).write_volatile(is_on) };
        Ok(())
    }

    /// The option for this would add JVMCI's module, which loses an AOT cache, and other JDKs would reject it.
    ///
    /// # Safety
    ///
    /// Only `Agent_OnLoad` may call this. Until then the VM has used the flag only to check and add options.
    pub unsafe fn turn_on_jvmci(&self) -> Result<()> {
        // SAFETY: the flag is a boolean, and the caller has promised the rest.
        unsafe { self.set("EnableJVMCI", true) }
    }

    /// Undoes the option that replaces C2, which would leave the application with C1 alone.
    ///
    /// # Safety
    ///
    /// Only `Agent_OnLoad` may call this. The VM makes its compilers later.
    pub unsafe fn bring_back_c2(&self) {
        if self.options().is_ok_and(|options| options.chooses_another_compiler()) {
            return;
        }
        for flag in ["UseJVMCICompiler", "EagerJVMCI"] {
            // SAFETY: the flags are booleans, and the caller has promised the rest.
            drop(unsafe { self.set(flag, false) });
        }
    }
}

/// Returns the path of the loaded library that holds the address.
pub fn library_at(address: usize) -> Result<PathBuf> {
    // SAFETY: all zeros are a valid `Dl_info`. `dladdr` reads nothing at the address, and on success gives a C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        ensure!(libc::dladdr(address as *const _, &mut info) != 0, "a library's path cannot be found");
        let bytes = CStr::from_ptr(info.dli_fname).to_bytes();
        Ok(OsStr::from_bytes(bytes).into())
    }
}

/// # Safety
///
/// The pointer must be null or a C string.
unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: the caller has promised that.
    if pointer.is_null() { String::new() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into() }
}
