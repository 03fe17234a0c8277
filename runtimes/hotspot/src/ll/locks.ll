; Lightweight locking. A thread lists the objects that it has locked on its lock stack, and clears each one's
; "unlocked" bit. `top` is an offset from the thread. An inflated lock goes to a stub, and a contended one to the VM.

declare hidden void @"call.lanner::unlock"(${ref}) nounwind

late i1 @try_lock(${ref} %object) | willreturn {
  %top.at = call ptr @thread(i64 ${lock_stack + lock_stack_top})
  %top = load i32, ptr %top.at
  %full = icmp uge i32 %top, ${lock_stack_end}
  br i1 %full, label %fail, label %header, !prof !0
header:
  %mark = load atomic i64, ${ref} %object monotonic, align 8
  %monitor = and i64 %mark, ${mark_monitor}
  %inflated = icmp ne i64 %monitor, 0
  br i1 %inflated, label %fail, label %recursion, !prof !0
recursion:
  %offset = zext i32 %top to i64
  %free = call ptr @thread(i64 %offset)
  %newest.at = getelementptr i8, ptr %free, i64 -8
  %newest = load ${ref}, ptr %newest.at
  %again = icmp eq ${ref} %newest, %object
  br i1 %again, label %push, label %take
take:
  %unlocked = or i64 %mark, ${mark_unlocked}
  %locked = xor i64 %unlocked, ${mark_unlocked}
  %outcome = cmpxchg ${ref} %object, i64 %unlocked, i64 %locked seq_cst seq_cst
  %taken = extractvalue {i64, i1} %outcome, 1
  %lost = xor i1 %taken, true
  br i1 %lost, label %fail, label %push, !prof !0
push:
  store ${ref} %object, ptr %free
  %grown = add i32 %top, 8
  store i32 %grown, ptr %top.at
  ret i1 true
fail:
  ret i1 false
}

late void @unlock(${ref} %object) | willreturn {
  %top.at = call ptr @thread(i64 ${lock_stack + lock_stack_top})
  %top = load i32, ptr %top.at
  %offset = zext i32 %top to i64
  %free = call ptr @thread(i64 %offset)
  %newest.at = getelementptr i8, ptr %free, i64 -8
  %newest = load ${ref}, ptr %newest.at
  %elsewhere = icmp ne ${ref} %newest, %object
  br i1 %elsewhere, label %slow, label %recursion, !prof !0
recursion:
  %previous.at = getelementptr i8, ptr %free, i64 -16
  %previous = load ${ref}, ptr %previous.at
  %again = icmp eq ${ref} %previous, %object
  br i1 %again, label %pop, label %release
release:
  %mark = load atomic i64, ${ref} %object monotonic, align 8
  %tag = and i64 %mark, ${mark_monitor + mark_unlocked}
  %locked = xor i64 %mark, %tag
  %unlocked = or i64 %locked, ${mark_unlocked}
  %outcome = cmpxchg ${ref} %object, i64 %locked, i64 %unlocked seq_cst seq_cst
  %released = extractvalue {i64, i1} %outcome, 1
  %inflated = xor i1 %released, true
  br i1 %inflated, label %slow, label %pop, !prof !0
pop:
  %shrunk = sub i32 %top, 8
  store i32 %shrunk, ptr %top.at
  ret void
slow:
  call void @"call.lanner::unlock"(${ref} %object)
  ret void
}
