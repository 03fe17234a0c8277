//! Templates for calling the VM's own routines.

use lanner_ir::{Routine, Type};
use strum::IntoEnumIterator;

use crate::config::{Config, MATH_ROUTINES, data};

pub fn templates() -> String {
    let copies = [("byte", 8), ("short", 16), ("int", 32), ("long", 64)].map(copy_routine);
    let overflows = ["add", "sub", "mul"].map(|it| overflow_test(it, "", 32) + &overflow_test(it, "long_", 64));
    MATH_ROUTINES
        .map(math_routine)
        .into_iter()
        .chain(copies)
        .chain(overflows)
        .chain(Routine::iter().filter_map(vm_routine))
        .collect()
}

fn math_routine(name: &str) -> String {
    let params = if name == "pow" { "double %x, double %y" } else { "double %x" };
    let routine = format!("@\"call.{}{name}\"", data!("d"));
    format!(
        "declare hidden double {routine}({params}) nounwind\n\
         late double @vm.{name}({params}) | memory(none) willreturn {{\n\
         %result = call double {routine}({params})\nret double %result\n}}\n"
    )
}

fn overflow_test(operation: &str, prefix: &str, bits: u32) -> String {
    format!(
        "early i1 @vm.{prefix}{operation}_overflows(i{bits} %a, i{bits} %b) {{\n\
         %both = call {{i{bits}, i1}} @llvm.s{operation}.with.overflow.i{bits}(i{bits} %a, i{bits} %b)\n\
         %overflows = extractvalue {{i{bits}, i1}} %both, 1\nret i1 %overflows\n}}\n"
    )
}

fn copy_routine((element, bits): (&str, u32)) -> String {
    let routine = format!("@\"call.StubRoutines::_j{element}_arraycopy\"");
    // A byte or char array is mostly a short string's, which two moves that overlap cover.
    let sizes = [16, 8, 4, 2, 1].into_iter().filter(|size| bits <= 16 && 8 * size >= bits);
    let moves = sizes.fold(String::new(), |text, size| {
        let (ty, half) = (format!("<{size} x i8>"), size / 2);
        text + &format!(
            "%fits{size} = icmp uge i64 %bytes, {size}\nbr i1 %fits{size}, label %move{size}, label %under{half}\n\
             move{size}:\n%last{size} = sub i64 %bytes, {size}\n\
             %from{size} = getelementptr i8, ref %from.at, i64 %last{size}\n\
             %to{size} = getelementptr i8, ref %to.at, i64 %last{size}\n\
             %head{size} = load {ty}, ref %from.at, align 1\n%tail{size} = load {ty}, ref %from{size}, align 1\n\
             store {ty} %head{size}, ref %to.at, align 1\nstore {ty} %tail{size}, ref %to{size}, align 1\n\
             ret void\nunder{half}:\n"
        )
    });
    format!(
        "declare hidden void {routine}(ref %from, ref %to, i64 %count) nounwind\n\
         late void @vm.copy{bits}(ref %source, i64 %from, ref %destination, i64 %to, i64 %count) \
         | memory(argmem: readwrite) willreturn {{\n\
         %source.first = getelementptr i8, ref %source, i64 ${{{element}_base}}\n\
         %destination.first = getelementptr i8, ref %destination, i64 ${{{element}_base}}\n\
         %from.at = getelementptr i8, ref %source.first, i64 %from\n\
         %to.at = getelementptr i8, ref %destination.first, i64 %to\n\
         %bytes = mul i64 %count, {}\n%is.short = icmp sle i64 %bytes, 32\n\
         %may.inline = and i1 %is.short, {}\nbr i1 %may.inline, label %short, label %long\nshort:\n{moves}ret void\nlong:\n\
         call void {routine}(ref %from.at, ref %to.at, i64 %count)\nret void\n}}\n",
        bits / 8,
        !moves.is_empty(),
    )
}

/// They take C's arguments, but some reload r12 with the heap base. So they are called as saving nothing, with a
/// convention that has four registers before C's six, and two after.
fn vm_routine(routine: Routine) -> Option<String> {
    let (name, (letters, result)) = (Config::vm_name(&routine.to_string())?, routine.shape());
    let (mut params, mut body) = (Vec::new(), String::new());
    let mut args = vec!["i64 ${heap_base}".to_owned(), "i64 poison".into(), "i64 poison".into(), "i64 poison".into()];
    for (index, letter) in letters.chars().enumerate() {
        let (param, step) = match letter {
            'A' => (
                format!("ref %base{index}, i64 %p{index}"),
                format!("getelementptr i8, ref %base{index}, i64 %p{index}"),
            ),
            'J' => (format!("i64 %p{index}"), format!("add i64 %p{index}, 0")),
            _ => (format!("i32 %p{index}"), format!("zext i32 %p{index} to i64")),
        };
        params.push(param);
        body += &format!("%a{index} = {step}\n");
        args.extend(std::iter::repeat_n("i64 poison".into(), if index == 6 { 2 } else { 0 }));
        args.push(format!("{} %a{index}", if letter == 'A' { "ref" } else { "i64" }));
    }
    let types: Vec<_> = args.iter().filter_map(|it| it.split(' ').next()).collect();
    let (types, params, args) = (types.join(" , "), params.join(", "), args.join(", "));
    let mut call = format!("%result = call preserve_nonecc i32 @\"call.{name}\"({args})\n");
    if matches!(routine, Routine::CopyMemory | Routine::SetMemory) {
        call = format!("call void @set_unsafe_access(i8 1)\n{call}call void @set_unsafe_access(i8 0)\n");
    }
    let (ty, result) = if result == Type::Void { ("void", "") } else { ("i32", "%result") };
    Some(format!(
        "declare hidden preserve_nonecc i32 @\"call.{name}\"({types} ) nounwind\n\
         late {ty} @vm.{routine}({params}) | willreturn {{\n{body}{call}ret {ty} {result}\n}}\n"
    ))
}
