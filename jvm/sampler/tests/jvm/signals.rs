//! The application does not notice the sampler, and the sampler leaves nothing behind.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use lanner_sampler::{Place, Sampler};

use crate::harness::{PERIOD, burn, count, in_jvm};

static RECEIVED: [AtomicU32; 65] = [const { AtomicU32::new(0) }; 65];

extern "C" fn note(signal: c_int) {
    RECEIVED[signal as usize].fetch_add(1, Ordering::SeqCst);
}

fn received(signal: c_int) -> u32 {
    RECEIVED[signal as usize].load(Ordering::SeqCst)
}

fn take_over(signal: c_int) {
    // SAFETY: the handler only counts.
    assert_ne!(unsafe { libc::signal(signal, note as *const () as usize) }, libc::SIG_ERR);
}

fn raise(signal: c_int) {
    // SAFETY: each signal that is raised here has a handler.
    assert_eq!(unsafe { libc::raise(signal) }, 0);
}

/// Repeats `work` until the sampler has seen this thread often enough.
fn until_sampled(sampler: &mut Sampler, samples: u32, mut work: impl FnMut()) {
    let mut seen = 0;
    for _ in 0..1000 {
        work();
        seen += count(&sampler.collect(), |stack, _| stack.place == Place::Native);
        if seen >= samples {
            return;
        }
    }
    panic!("there are only {seen} samples");
}

fn burn_a_little() {
    burn(Duration::from_millis(20));
}

/// Returns the threads that have a timer.
fn timers() -> Vec<i32> {
    let text = std::fs::read_to_string("/proc/self/timers").unwrap();
    text.lines().filter_map(|line| line.strip_prefix("notify: signal/tid.")?.parse().ok()).collect()
}

fn thread_id() -> i32 {
    // SAFETY: this call has no arguments.
    unsafe { libc::gettid() }
}

fn has_sampler_thread() -> bool {
    let threads = std::fs::read_dir("/proc/self/task").unwrap();
    let mut names = threads.filter_map(|thread| std::fs::read_to_string(thread.unwrap().path().join("comm")).ok());
    names.any(|name| name.starts_with("Lanner "))
}

#[test]
fn no_system_call_is_interrupted() {
    in_jvm(&[], |_, sampler| {
        sampler.start(PERIOD).unwrap();
        let pause = libc::timespec { tv_sec: 0, tv_nsec: 20_000 };
        // SAFETY: this only makes a file descriptor.
        let epoll = unsafe { libc::epoll_create1(0) };
        until_sampled(sampler, 150, || {
            for round in 0..100 {
                burn(Duration::from_micros(100));
                // SAFETY: the calls wait on nothing, and write at most one event.
                let results = unsafe {
                    let (mut event, millis) = (std::mem::zeroed(), c_int::from(round % 25 == 0));
                    let sleep = libc::nanosleep(&pause, null_mut());
                    [sleep, libc::poll(null_mut(), 0, millis), libc::epoll_wait(epoll, &mut event, 1, millis)]
                };
                assert_eq!(results, [0; 3], "{}", std::io::Error::last_os_error());
            }
        });
    });
}

#[test]
fn errno_is_preserved() {
    in_jvm(&[], |_, sampler| {
        sampler.start(PERIOD).unwrap();
        until_sampled(sampler, 20, || {
            // SAFETY: this is the thread's own variable.
            unsafe { *libc::__errno_location() = libc::EDOM };
            burn_a_little();
            assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::EDOM));
        });
    });
}

#[test]
fn the_applications_handlers_keep_working() {
    in_jvm(&[], |_, sampler| {
        let taken_before = libc::SIGRTMAX() - 3;
        take_over(taken_before);
        take_over(libc::SIGPROF);
        let interval = libc::timeval { tv_sec: 0, tv_usec: 1000 };
        let timer = libc::itimerval { it_interval: interval, it_value: interval };
        // SAFETY: the timer's signal has a handler.
        assert_eq!(unsafe { libc::syscall(libc::SYS_setitimer, libc::ITIMER_PROF, &timer, 0usize) }, 0);
        sampler.start(PERIOD).unwrap();
        until_sampled(sampler, 30, burn_a_little);
        assert!(received(libc::SIGPROF) >= 10);
        assert_eq!(received(taken_before), 0);

        let first = sampler.signal().unwrap();
        take_over(first);
        until_sampled(sampler, 30, burn_a_little);
        assert_ne!(sampler.signal().unwrap(), first);
        let strays = received(first);
        until_sampled(sampler, 30, burn_a_little);
        sampler.stop();
        raise(first);
        assert_eq!(received(first), strays + 1);
    });
}

#[test]
fn sampling_ends_when_every_signal_is_taken() {
    in_jvm(&[], |_, sampler| {
        sampler.start(PERIOD).unwrap();
        while sampler.failure().is_none() {
            (libc::SIGRTMIN()..=libc::SIGRTMAX()).for_each(take_over);
            burn_a_little();
        }
        assert_eq!(timers(), []);
        assert_eq!(sampler.start(PERIOD).unwrap_err(), "the application uses every real-time signal");
    });
}

#[test]
fn other_senders_signals_are_ignored() {
    in_jvm(&[], |_, sampler| {
        sampler.start(Duration::MAX).unwrap();
        let signal = sampler.signal().unwrap();
        raise(signal);
        sampler.stop();
        raise(signal);
        assert_eq!(sampler.collect(), Default::default());
    });
}

#[test]
fn stopping_leaves_nothing_behind() {
    in_jvm(&[], |jvm, sampler| {
        // SAFETY: this thread is attached, and a wrong address is only compared.
        unsafe {
            assert!(Sampler::new(jvm.structs, jvm.java_thread()).is_err());
            assert!(Sampler::new(jvm.structs, 8).is_err());
        }
        assert!(sampler.start(Duration::ZERO).is_err());
        let open_files = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        let files_before = open_files();
        for _ in 0..3 {
            sampler.start(PERIOD * 2).unwrap();
            sampler.start(PERIOD).unwrap();
            until_sampled(sampler, 10, burn_a_little);
            assert!(timers().contains(&thread_id()));
            burn(Duration::from_millis(100));
            std::thread::scope(|scope| scope.spawn(|| sampler.stop()).join().unwrap());
            assert_eq!((timers(), open_files(), sampler.signal()), (vec![], files_before, None));
            // The kernel lists a thread for a moment after it has been joined.
            while has_sampler_thread() {
                std::thread::yield_now();
            }
            assert!(!sampler.collect().stacks.is_empty());
            burn_a_little();
            assert_eq!(sampler.collect(), Default::default());
        }
    });
}

#[test]
fn only_suitable_threads_have_timers() {
    in_jvm(&[], |_, sampler| {
        let is_done = &AtomicBool::new(false);
        let (sender, ids) = std::sync::mpsc::channel();
        let work = |is_busy: bool, blocks_signals: bool| {
            if blocks_signals {
                // SAFETY: this changes only the thread's own mask.
                unsafe {
                    let mut all = std::mem::zeroed();
                    libc::sigfillset(&mut all);
                    libc::pthread_sigmask(libc::SIG_BLOCK, &all, null_mut());
                }
            }
            sender.send(thread_id()).unwrap();
            while !is_done.load(Ordering::SeqCst) {
                if is_busy { burn_a_little() } else { std::thread::park() }
            }
        };
        let (armed, unsuitable, suitable) = std::thread::scope(|scope| {
            let spawn = |name: &str, stack: usize, is_busy: bool, blocks_signals: bool| {
                let builder = std::thread::Builder::new().name(name.into()).stack_size(stack);
                let thread = builder.spawn_scoped(scope, move || work(is_busy, blocks_signals)).unwrap();
                (ids.recv().unwrap(), thread)
            };
            let (idle, idle_thread) = spawn("idle", 1 << 20, false, false);
            let (lanners, _) = spawn("Lanner test", 1 << 20, true, false);
            let (masked, _) = spawn("masked", 1 << 20, true, true);
            let (tiny, _) = spawn("tiny stack", 32 << 10, true, false);
            let (suitable, _) = spawn("busy", 1 << 20, true, false);
            sampler.start(PERIOD).unwrap();
            while !timers().contains(&suitable) {
                burn_a_little();
            }
            burn(Duration::from_millis(100));
            let armed = timers();
            is_done.store(true, Ordering::SeqCst);
            idle_thread.thread().unpark();
            (armed, [idle, lanners, masked, tiny], suitable)
        });
        assert_eq!(unsuitable.map(|thread| armed.contains(&thread)), [false; 4]);
        while timers().contains(&suitable) {
            burn_a_little();
        }
    });
}

#[test]
fn timers_stay_within_the_limit() {
    in_jvm(&[], |_, sampler| {
        // The timers of the user's other processes count against this limit too.
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let (queued, _) = status.split_once("SigQ:\t").unwrap().1.split_once('/').unwrap();
        let limit = 600 + 3 * queued.parse::<u64>().unwrap();
        let threads = limit as usize / 6;
        // SAFETY: this lowers only this process's limit.
        unsafe { libc::setrlimit(libc::RLIMIT_SIGPENDING, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) };
        let (sender, ready) = std::sync::mpsc::channel();
        for _ in 0..threads {
            let sender = sender.clone();
            std::thread::spawn(move || {
                burn(Duration::from_millis(2));
                sender.send(()).unwrap();
                std::thread::sleep(Duration::MAX);
            });
        }
        assert_eq!(ready.iter().take(threads).count(), threads);
        sampler.start(PERIOD).unwrap();
        // A thread that comes late takes an idle one's timer.
        let late = std::thread::spawn(|| {
            while !timers().contains(&thread_id()) {
                burn_a_little();
            }
        });
        late.join().unwrap();
        assert!(timers().len() as u64 <= limit / 8 + 1);
    });
}

#[test]
fn a_refused_read_is_a_clear_error() {
    in_jvm(&[], |jvm, sampler| {
        let step = |code: u32, jf: u8, k: u32| libc::sock_filter { code: code as u16, jt: 0, jf, k };
        let mut filter = [
            step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_process_vm_readv as u32),
            step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
            step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        ];
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: the filter refuses one system call to this thread, which is attached to the JVM.
        let refused = unsafe {
            assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize), 0);
            assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program), 0);
            Sampler::new(jvm.structs, jvm.java_thread())
        };
        assert!(refused.err().unwrap().contains("process_vm_readv"));
        assert!(sampler.start(PERIOD).unwrap_err().contains("process_vm_readv"));
    });
}
