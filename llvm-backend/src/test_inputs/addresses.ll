; Each function computes a number from an object's address, and uses it on one side of a safepoint.

declare void @callee()

define void @used_before(ptr addrspace(1) %object, ptr %out) gc "statepoint-example" {
  %address = ptrtoint ptr addrspace(1) %object to i64
  %card = lshr i64 %address, 9
  store i64 %card, ptr %out
  br label %safepoint
safepoint:
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0)
  ret void
}

define void @used_after(ptr addrspace(1) %object, ptr %out) gc "statepoint-example" {
  %address = ptrtoint ptr addrspace(1) %object to i64
  %card = lshr i64 %address, 9
  br label %safepoint
safepoint:
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0)
  store i64 %card, ptr %out
  ret void
}
