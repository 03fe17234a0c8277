//! Templates for calling the VM's own routines.

use lanner_ir::{Routine, Type};
use strum::IntoEnumIterator;

use crate::config::{Config, MATH_ROUTINES, data};

pub fn templates() -> String {
    let copies = [("byte", 8), ("short", 16), ("int", 32), ("long", 64)].map(copy_routine);
    MATH_ROUTINES.map(math_routine).into_iter().chain(copies).chain(Routine::iter().filter_map(vm_routine)).collect()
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

fn copy_routine((element, bits): (&str, u32)) -> String {
    let routine = format!("@\"call.StubRoutines::_j{element}_arraycopy\"");
    format!(
        "declare hidden void {routine}(ref %from, ref %to, i64 %count) nounwind\n\
         late void @vm.copy{bits}(ref %source, i64 %from, ref %destination, i64 %to, i64 %count) \
         | memory(argmem: readwrite) willreturn {{\n\
         %source.first = getelementptr i8, ref %source, i64 ${{{element}_base}}\n\
         %destination.first = getelementptr i8, ref %destination, i64 ${{{element}_base}}\n\
         %from.at = getelementptr i8, ref %source.first, i64 %from\n\
         %to.at = getelementptr i8, ref %destination.first, i64 %to\n\
         call void {routine}(ref %from.at, ref %to.at, i64 %count)\nret void\n}}\n"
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
