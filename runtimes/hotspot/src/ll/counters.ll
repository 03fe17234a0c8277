; The counters of instrumented code. `profile/src/counters.rs` has their layout.

@"value.lanner::counters" = external hidden constant ptr

declare hidden preserve_mostcc void @"call.lanner::count_class"(ptr, i32) nounwind

; Any stripe will do, so a virtual thread may keep its own when it changes its carrier.
late ptr @counter_stripe() | memory(none) willreturn {
  %thread = call ptr @thread(i64 0)
  %bits = ptrtoint ptr %thread to i64
  %mixed = mul i64 %bits, -7046029254386353131
  %high = lshr i64 %mixed, 40
  %stripe = urem i64 %high, ${counter_stripes}
  %area = load ptr, ptr @"value.lanner::counters"
  %at = getelementptr [${counter_stripe_words} x i32], ptr %area, i64 %stripe
  ret ptr %at
}

late void @count(ptr readnone %stripe, i64 %first, i32 %index) | memory(inaccessiblemem: readwrite) willreturn {
  %offset = zext i32 %index to i64
  %site = getelementptr i32, ptr %stripe, i64 %first
  %at = getelementptr i32, ptr %site, i64 %offset
  %old = load atomic i32, ptr %at unordered, align 4
  %new = add i32 %old, 1
  store atomic i32 %new, ptr %at unordered, align 4
  ret void
}

late void @count_class(ptr readnone %stripe, i64 %first, i32 %class) | memory(inaccessiblemem: readwrite) willreturn {
  %site = getelementptr i32, ptr %stripe, i64 %first
  call preserve_mostcc void @"call.lanner::count_class"(ptr %site, i32 %class)
  ret void
}

early void @count_class_of(ptr %stripe, i64 %first, ${ref} %object) {
entry:
  %null = icmp eq ${ref} %object, null
  br i1 %null, label %count, label %header
header:
  %narrow = call i32 @narrow_class(${ref} %object)
  br label %count
count:
  %class = phi i32 [${null_class}, %entry], [%narrow, %header]
  call void @count_class(ptr %stripe, i64 %first, i32 %class)
  ret void
}
