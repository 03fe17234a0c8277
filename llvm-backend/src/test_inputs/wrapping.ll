; Each loop reads `%data`, and stores `%value` at `%index`. They differ only in how they compute those two.

; The index wraps after four iterations.
define void @masked_counter(ptr %source, ptr %destination, i64 %count) {
entry:
  br label %loop
loop:
  %counter = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i64, ptr %source, i64 %counter
  %data = load i64, ptr %from
  %value = add i64 %data, 1
  %index = and i64 %counter, 3
  %to = getelementptr i64, ptr %destination, i64 %index
  store i64 %value, ptr %to
  %next = add i64 %counter, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The index wraps as a byte does.
define void @truncated_counter(ptr %source, ptr %destination, i64 %count) {
entry:
  br label %loop
loop:
  %counter = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i64, ptr %source, i64 %counter
  %data = load i64, ptr %from
  %value = add i64 %data, 1
  %byte = trunc i64 %counter to i8
  %index = sext i8 %byte to i64
  %to = getelementptr i64, ptr %destination, i64 %index
  store i64 %value, ptr %to
  %next = add i64 %counter, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The index wraps as a short does.
define void @shifted_counter(ptr %source, ptr %destination, i64 %count) {
entry:
  br label %loop
loop:
  %counter = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i64, ptr %source, i64 %counter
  %data = load i64, ptr %from
  %value = add i64 %data, 1
  %top = shl i64 %counter, 48
  %index = ashr i64 %top, 48
  %to = getelementptr i64, ptr %destination, i64 %index
  store i64 %value, ptr %to
  %next = add i64 %counter, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The mask only extends an int.
define void @int_index(ptr %source, ptr %destination, i64 %count) {
entry:
  br label %loop
loop:
  %counter = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i64, ptr %source, i64 %counter
  %data = load i64, ptr %from
  %value = add i64 %data, 1
  %index = and i64 %counter, 4294967295
  %to = getelementptr i64, ptr %destination, i64 %index
  store i64 %value, ptr %to
  %next = add i64 %counter, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The index is narrow, but it is no counter.
define void @masked_data(ptr %source, ptr %destination, i64 %count) {
entry:
  br label %loop
loop:
  %counter = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i64, ptr %source, i64 %counter
  %data = load i64, ptr %from
  %value = add i64 %data, 1
  %index = and i64 %data, 255
  %to = getelementptr i64, ptr %destination, i64 %index
  store i64 %value, ptr %to
  %next = add i64 %counter, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The narrow counter is stored, and decides no address.
define void @masked_value(ptr %source, ptr %destination, i64 %count) {
entry:
  br label %loop
loop:
  %counter = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i64, ptr %source, i64 %counter
  %data = load i64, ptr %from
  %value = and i64 %counter, 3
  %index = add i64 %counter, 1
  %to = getelementptr i64, ptr %destination, i64 %index
  store i64 %value, ptr %to
  %next = add i64 %counter, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
