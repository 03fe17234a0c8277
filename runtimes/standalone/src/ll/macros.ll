; The parts of a module that depend on the kernel. `template.rs` fills them in.
; A method takes the arena and the depth of recursion ahead of its own parameters. It returns a status, which is 0 or
; the code of an exception, beside its result. A reference is a pointer, a length and a tag.

macro module
target datalayout = "${data_layout}"
${helpers}
${declarations}
${static_objects}
${entry}
; Without "no-builtins", plain loops would come to need the C library.
attributes #0 = { nounwind "no-builtins" }
end

macro declare_method
declare ${returned} @${name}(${parameters}) #0
end

macro static_array
@${name} = internal global [${length} x ${type}] [${elements}], align 8
end

; An object without elements only needs an address of its own.
macro static_object
@${name} = internal global i8 0, align 8
end

; The C function. The root method is called from the block ${calling_block}.
macro entry
define signext i32 @${symbol}(${parameters}) #0 {
  ${make_arena}
  store ptr null, ptr %arena
  ${take_arguments}
  %pair = call ${returned} @${root}(${arguments}) alwaysinline
  %status = extractvalue ${returned} %pair, 0
  %threw = icmp ne i32 %status, 0
  br i1 %threw, label %end, label %returned
returned:
  ${deliver}
  br label %end
end:
  %code = phi i32 [ %status, %${calling_block} ], [ %delivery, %returned ]
  ${release_arena}
  ret i32 %code
negative:
  ret i32 ${negative_size}
}
end

macro make_arena
  %arena = alloca ptr
end

; This is for the targets whose stack has an address space of its own.
macro make_arena_in_stack_space
  %slot = alloca ptr, addrspace("A")
  %arena = addrspacecast ptr addrspace("A") %slot to ptr
end

macro release_arena
  call void @lanner.release(ptr %arena, ptr null)
end

; These turn the C function's parameter number ${n} into the form that methods take.
macro take_array
  %is_negative${n} = icmp slt i32 %length${n}, 0
  br i1 %is_negative${n}, label %negative, label %checked${n}
checked${n}:
  %is_null${n} = icmp eq ptr %arg${n}, null
  %tag${n} = select i1 %is_null${n}, i32 0, i32 ${tag}
end

macro take_boolean
  %is_true${n} = icmp ne i8 %arg${n}, 0
  %wide${n} = zext i1 %is_true${n} to i32
end

macro take_number
  %wide${n} = ${cast} ${type} %arg${n} to ${wide_type}
end

; These store the root method's result for the C function's caller, and set %delivery to the status.
macro deliver_nothing
  %delivery = add i32 0, 0
end

macro deliver_primitive
  %result = extractvalue ${returned} %pair, 1
  %narrow = ${cast} ${wide_type} %result to ${type}
  store ${type} %narrow, ptr %out
  %delivery = add i32 0, 0
end

; The caller gets a copy, since the arena is about to be released.
macro deliver_array
  %result = extractvalue ${returned} %pair, 1
  %length = extractvalue ${returned} %pair, 2
  %copy = call ptr @lanner.detach(ptr %result, i32 %length, i64 ${element_shift})
  %was_there = icmp ne ptr %result, null
  %is_there = icmp ne ptr %copy, null
  %is_lost = xor i1 %was_there, %is_there
  %count = select i1 %is_there, i32 %length, i32 0
  store ptr %copy, ptr %out
  %field = getelementptr { ptr, i32 }, ptr %out, i32 0, i32 1
  store i32 %count, ptr %field
  %delivery = select i1 %is_lost, i32 ${out_of_memory}, i32 0
end

; `lanner exec` calls this with an array that has a slot for each parameter, and a last one for the result.
macro exec
define i32 @lanner.exec(ptr %slots) {
  ${load_arguments}
  %result_slot = getelementptr { i64, i32 }, ptr %slots, i32 ${parameter_count}
  %status = call i32 @${symbol}(${arguments}) noinline
  ret i32 %status
}
end

macro load_array
  %slot${n} = getelementptr { i64, i32 }, ptr %slots, i32 ${n}
  %arg${n} = load ptr, ptr %slot${n}
  %field${n} = getelementptr { i64, i32 }, ptr %slot${n}, i32 0, i32 1
  %length${n} = load i32, ptr %field${n}
end

macro load_primitive
  %slot${n} = getelementptr { i64, i32 }, ptr %slots, i32 ${n}
  %arg${n} = load ${type}, ptr %slot${n}
end
