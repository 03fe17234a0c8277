//! Creates a JVM through JNI, and calls the programs in `java/`.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::time::Duration;

use lanner_sampler::{Profile, Sampler, Stack};
use lanner_vm_structs::VmStructs;

/// This is no longer than any kernel's tick, so every tick gives a sample.
pub const PERIOD: Duration = Duration::from_millis(1);
const CLASSES_VARIABLE: &str = "LANNER_SAMPLER_TEST_CLASSES";
/// Only a hang takes this long.
const TIMEOUT_SECONDS: u32 = 900;

type Pointer = *mut c_void;

/// Calls the function at an index of JNI's table. Every argument and result that is used here fits in a register.
macro_rules! jni {
    ($jvm:expr, $index:expr $(, $argument:expr)*) => {{
        let (env, arguments) = ($jvm.env, [$($argument as usize),*]);
        let mut all = [0; 3];
        all[..arguments.len()].copy_from_slice(&arguments);
        // SAFETY: `env` is this thread's, and each caller passes what the function at its index takes.
        unsafe {
            let table = *env.cast::<*const extern "C" fn(Pointer, usize, usize, usize) -> usize>();
            (*table.add($index))(env, all[0], all[1], all[2])
        }
    }};
}

const FIND_CLASS: usize = 6;
const EXCEPTION_DESCRIBE: usize = 16;
const GET_FIELD_ID: usize = 94;
const GET_LONG_FIELD: usize = 101;
const GET_STATIC_METHOD_ID: usize = 113;
const CALL_STATIC_OBJECT_METHOD_A: usize = 116;
const GET_STRING_UTF_CHARS: usize = 169;
const REGISTER_NATIVES: usize = 215;

pub struct Jvm {
    env: Pointer,
    pub structs: VmStructs,
}

/// Runs `test` in a process of its own, with a JVM that has these flags and those of `JAVA_TOOL_OPTIONS`.
pub fn in_jvm(flags: &[&str], test: impl FnOnce(&Jvm, &mut Sampler)) {
    if let Ok(classes) = std::env::var(CLASSES_VARIABLE) {
        // SAFETY: this only sets a timer, whose signal ends the process.
        unsafe { libc::alarm(TIMEOUT_SECONDS) };
        let jvm = Jvm::create(&classes, flags);
        // SAFETY: this thread has created the JVM.
        let mut sampler = unsafe { Sampler::new(jvm.structs, jvm.java_thread()) }.unwrap();
        test(&jvm, &mut sampler);
        println!("{:?}", sampler.statistics());
        return;
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([&name, "--exact", "--nocapture"]).env(CLASSES_VARIABLE, classes()).current_dir(classes());
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    println!("{text}");
    assert!(output.status.success() && text.contains("1 passed"), "{name} ended with {}", output.status);
}

fn jdk() -> PathBuf {
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/find-jdk")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

pub fn classes() -> &'static Path {
    static CLASSES: OnceLock<PathBuf> = OnceLock::new();
    CLASSES.get_or_init(|| {
        let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sampler-classes");
        let sources = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jvm/java")).unwrap();
        let mut javac = Command::new(jdk().join("bin/javac"));
        javac.args(["-Xlint:all", "-Werror", "-encoding", "UTF-8", "-d"]).arg(&classes);
        assert!(javac.args(sources.map(|source| source.unwrap().path())).status().unwrap().success());
        classes
    })
}

impl Jvm {
    pub fn create(classes: &str, flags: &[&str]) -> Jvm {
        /// JNI's `JavaVMInitArgs`. An option is its text and a pointer that is not used.
        #[repr(C)]
        struct Arguments {
            version: i32,
            count: i32,
            options: *const [*const c_char; 2],
            ignore_unrecognized: u8,
        }
        let class_path = format!("-Djava.class.path={classes}");
        let common = [&class_path, "-Xmx256m", "-XX:-UsePerfData", "-XX:CompileCommand=quiet"];
        let texts: Vec<_> = common.iter().chain(flags).map(|&flag| CString::new(flag).unwrap()).collect();
        let options: Vec<_> = texts.iter().map(|text| [text.as_ptr(), std::ptr::null()]).collect();
        let count = options.len() as i32;
        let arguments = Arguments { version: 0x0015_0000, count, options: options.as_ptr(), ignore_unrecognized: 0 };
        let library = CString::new(format!("{}/lib/server/libjvm.so", jdk().display())).unwrap();
        let (mut vm, mut env) = (null_mut(), null_mut());
        // SAFETY: the function has this signature, and the arguments outlive the call.
        let create = unsafe {
            let library = libc::dlopen(library.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
            assert!(!library.is_null());
            let address = libc::dlsym(library, c"JNI_CreateJavaVM".as_ptr());
            let create: extern "C" fn(&mut Pointer, &mut Pointer, &Arguments) -> i32 = std::mem::transmute(address);
            assert_eq!(create(&mut vm, &mut env, &arguments), 0);
            address
        };
        let jvm = Jvm { env, structs: VmStructs::of_library_at(create as usize).unwrap() };
        jvm.register(c"cpuNanos", c"()J", cpu_nanos as *const ());
        jvm.register(c"cpuNanosOf", c"(I)J", cpu_nanos_of as *const ());
        jvm.register(c"burn", c"(J)V", burn_natively as *const ());
        jvm
    }

    /// Binds a method of the class `Natives`.
    fn register(&self, name: &CStr, descriptor: &CStr, function: *const ()) {
        let method = [name.as_ptr() as usize, descriptor.as_ptr() as usize, function as usize];
        let class = self.checked(jni!(self, FIND_CLASS, c"Natives".as_ptr()));
        assert_eq!(jni!(self, REGISTER_NATIVES, class, method.as_ptr(), 1) as i32, 0);
    }

    pub fn java_thread(&self) -> usize {
        let thread = self.call_static(c"java/lang/Thread", c"currentThread", c"()Ljava/lang/Thread;");
        let class = jni!(self, FIND_CLASS, c"java/lang/Thread".as_ptr());
        let field = self.checked(jni!(self, GET_FIELD_ID, class, c"eetop".as_ptr(), c"J".as_ptr()));
        jni!(self, GET_LONG_FIELD, thread, field)
    }

    /// Calls a static method that takes nothing and returns a `String`.
    pub fn call(&self, class: &CStr, method: &CStr) -> String {
        let string = self.call_static(class, method, c"()Ljava/lang/String;");
        let text = jni!(self, GET_STRING_UTF_CHARS, string, 0);
        // SAFETY: JNI has returned a C string.
        unsafe { CStr::from_ptr(text as *const c_char) }.to_string_lossy().into()
    }

    fn call_static(&self, class: &CStr, name: &CStr, descriptor: &CStr) -> usize {
        let class = self.checked(jni!(self, FIND_CLASS, class.as_ptr()));
        let method = self.checked(jni!(self, GET_STATIC_METHOD_ID, class, name.as_ptr(), descriptor.as_ptr()));
        self.checked(jni!(self, CALL_STATIC_OBJECT_METHOD_A, class, method, 0))
    }

    fn checked(&self, result: usize) -> usize {
        if result == 0 {
            jni!(self, EXCEPTION_DESCRIBE, 0);
            panic!("a JNI call has failed");
        }
        result
    }
}

pub fn cpu_time() -> Duration {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

fn read_clock(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn burn(time: Duration) {
    let end = cpu_time() + time;
    // The clock is read seldom, for the reason that `Shares.stepsPerClockRead` gives.
    while cpu_time() < end {
        for step in 0..time.as_nanos() as u64 / 16 {
            std::hint::black_box(step);
        }
    }
}

extern "C" fn cpu_nanos(_env: Pointer, _class: Pointer) -> u64 {
    cpu_time().as_nanos() as u64
}

extern "C" fn cpu_nanos_of(_env: Pointer, _class: Pointer, thread: i32) -> u64 {
    // This is how the kernel numbers the CPU clock of a thread.
    read_clock((!thread << 3) | 6).as_nanos() as u64
}

extern "C" fn burn_natively(_env: Pointer, _class: Pointer, nanos: u64) {
    burn(Duration::from_nanos(nanos));
}

/// Writes a stack as `A.inner* < A.outer`, where a star marks an inlined frame.
pub fn text(profile: &Profile, stack: &Stack) -> String {
    let mut names = Vec::new();
    for frame in &stack.frames {
        let (name, _) = profile.methods[frame.method as usize].split_once('(').unwrap();
        names.push(format!("{name}{}", if frame.is_inlined { "*" } else { "" }));
    }
    names.join(" < ")
}

/// Counts the samples for whose stack and its text `is_wanted` holds.
pub fn count(profile: &Profile, is_wanted: impl Fn(&Stack, &str) -> bool) -> u32 {
    profile.stacks.iter().filter(|stack| is_wanted(stack, &text(profile, stack))).map(|stack| stack.count).sum()
}

pub fn print(profile: &Profile) {
    for stack in profile.stacks.iter().take(20) {
        println!("{:6} {:?} {:.200}", stack.count, stack.place, text(profile, stack));
    }
    println!("{:6} lost", profile.lost);
}
