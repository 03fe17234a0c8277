; Object headers and class records. What never changes is an invariant load; the statepoint pass drops that mark.

@"value.CompilerToVM::Data::Universe_narrow_klass_base" = external hidden constant i64

early i32 @narrow_class(${ref} %object) {
  br i1 ${compact_headers}, label %compact, label %separate
compact:
  %mark = load i64, ${ref} %object, !invariant.load !1
  %high = lshr i64 %mark, ${mark_class_shift}
  %bits = trunc i64 %high to i32
  ret i32 %bits
separate:
  %at = getelementptr inbounds i8, ${ref} %object, i64 ${class_offset}
  %narrow = load i32, ${ref} %at, !invariant.load !1
  ret i32 %narrow
}

early ptr @class(${ref} %object) {
  %narrow = call i32 @narrow_class(${ref} %object)
  %wide = zext i32 %narrow to i64
  %offset = shl i64 %wide, ${class_shift}
  %base = load i64, ptr @"value.CompilerToVM::Data::Universe_narrow_klass_base"
  %address = add i64 %base, %offset
  %class = inttoptr i64 %address to ptr
  ret ptr %class
}

early ptr @class_pointer(ptr %class, i64 %offset) {
  %at = getelementptr i8, ptr %class, i64 %offset
  %pointer = load ptr, ptr %at, !invariant.load !1
  ret ptr %pointer
}

early i32 @class_int(ptr %class, i64 %offset) {
  %at = getelementptr i8, ptr %class, i64 %offset
  %int = load i32, ptr %at, !invariant.load !1
  ret i32 %int
}

early i32 @array_length(${ref} %array) {
  %at = getelementptr inbounds i8, ${ref} %array, i64 ${length_offset}
  %length = load i32, ${ref} %at, !invariant.load !1, !range !2
  ret i32 %length
}

early i1 @has_class(${ref} %object, i32 %class) {
  %actual = call i32 @narrow_class(${ref} %object)
  %same = icmp eq i32 %actual, %class
  ret i1 %same
}

early i1 @vm.same_class(${ref} %a, ${ref} %b) {
  %class = call i32 @narrow_class(${ref} %b)
  %same = call i1 @has_class(${ref} %a, i32 %class)
  ret i1 %same
}

early i1 @instance_of_leaf(${ref} %object, i32 %class) {
entry:
  %null = icmp eq ${ref} %object, null
  br i1 %null, label %done, label %test
test:
  %same = call i1 @has_class(${ref} %object, i32 %class)
  br label %done
done:
  %result = phi i1 [false, %entry], [%same, %test]
  ret i1 %result
}

early i1 @instance_of_primary(${ref} %object, ptr %super, i64 %offset) {
entry:
  %null = icmp eq ${ref} %object, null
  br i1 %null, label %done, label %test
test:
  %class = call ptr @class(${ref} %object)
  %ancestor = call ptr @class_pointer(ptr %class, i64 %offset)
  %same = icmp eq ptr %ancestor, %super
  br label %done
done:
  %result = phi i1 [false, %entry], [%same, %test]
  ret i1 %result
}

early i1 @instance_of_secondary(${ref} %object, ptr %super) {
entry:
  %null = icmp eq ${ref} %object, null
  br i1 %null, label %done, label %test
test:
  %class = call ptr @class(${ref} %object)
  %found = call i1 @has_secondary(ptr %class, ptr %super)
  br label %done
done:
  %result = phi i1 [false, %entry], [%found, %test]
  ret i1 %result
}

; A class's secondary supertypes are a hash table with its gaps left out, and a bitmap of the slots in use. After a
; collision it is searched whole, so this also holds for a table too full to be hashed, which has all 64 bits set.
late i1 @has_secondary(ptr %class, ptr %super) | memory(none) willreturn {
entry:
  %slot.at = getelementptr i8, ptr %super, i64 ${class_hash_slot}
  %slot = load i8, ptr %slot.at
  %slot.wide = zext i8 %slot to i64
  %above = xor i64 %slot.wide, 63
  %bitmap.at = getelementptr i8, ptr %class, i64 ${class_secondary_bitmap}
  %bitmap = load i64, ptr %bitmap.at
  %upto = shl i64 %bitmap, %above
  %used = icmp slt i64 %upto, 0
  br i1 %used, label %table, label %no
table:
  %count = call i64 @llvm.ctpop.i64(i64 %upto)
  %list = call ptr @class_pointer(ptr %class, i64 ${class_secondaries})
  %entries = getelementptr i8, ptr %list, i64 ${class_list_data}
  %start = sub i64 %count, 1
  %first.at = getelementptr ptr, ptr %entries, i64 %start
  %first = load ptr, ptr %first.at
  %collides = icmp ne ptr %first, %super
  br i1 %collides, label %search, label %yes, !prof !0
search:
  %length.int = call i32 @class_int(ptr %list, i64 ${class_list_length})
  %length = zext i32 %length.int to i64
  br label %probe
probe:
  %index = phi i64 [0, %search], [%following, %next]
  %entry.at = getelementptr ptr, ptr %entries, i64 %index
  %candidate = load ptr, ptr %entry.at
  %miss = icmp ne ptr %candidate, %super
  br i1 %miss, label %next, label %yes
next:
  %following = add i64 %index, 1
  %end = icmp eq i64 %following, %length
  br i1 %end, label %no, label %probe
yes:
  ret i1 true
no:
  %same = icmp eq ptr %class, %super
  ret i1 %same
}

; For a supertype that is not known when compiling.
early i1 @is_subtype(ptr %class, ptr %super) {
  %offset = call i32 @class_int(ptr %super, i64 ${class_check_offset})
  %secondary = icmp eq i32 %offset, ${class_secondary_marker}
  br i1 %secondary, label %search, label %primary
primary:
  %wide = zext i32 %offset to i64
  %ancestor = call ptr @class_pointer(ptr %class, i64 %wide)
  %same = icmp eq ptr %ancestor, %super
  ret i1 %same
search:
  %found = call i1 @has_secondary(ptr %class, ptr %super)
  ret i1 %found
}

early i1 @instance_of(${ref} %object, ptr %super) {
  %null = icmp eq ${ref} %object, null
  br i1 %null, label %no, label %test
test:
  %class = call ptr @class(${ref} %object)
  %result = call i1 @is_subtype(ptr %class, ptr %super)
  ret i1 %result
no:
  ret i1 false
}

; Null for a primitive.
early ptr @mirrored(${ref} %mirror) {
  %at = getelementptr inbounds i8, ${ref} %mirror, i64 ${mirror_class}
  %class = load ptr, ${ref} %at, !invariant.load !1
  ret ptr %class
}

early i1 @vm.is_instance(${ref} %mirror, ${ref} %object) {
  %class = call ptr @mirrored(${ref} %mirror)
  %primitive = icmp eq ptr %class, null
  br i1 %primitive, label %no, label %test, !prof !0
test:
  %result = call i1 @instance_of(${ref} %object, ptr %class)
  ret i1 %result
no:
  ret i1 false
}

early i1 @vm.can_store(${ref} %array, ${ref} %object) {
  %null = icmp eq ${ref} %object, null
  br i1 %null, label %yes, label %test
test:
  %class = call ptr @class(${ref} %array)
  %element = call ptr @class_pointer(ptr %class, i64 ${class_element})
  %result = call i1 @instance_of(${ref} %object, ptr %element)
  ret i1 %result
yes:
  ret i1 true
}

late nonnull ${ref} @mirror(ptr %class) | memory(none) willreturn {
  %handle = call ptr @class_pointer(ptr %class, i64 ${class_mirror})
  %mirror = call ${ref} @load_handle(ptr %handle)
  ret ${ref} %mirror
}

early ${ref} @vm.class_of(${ref} %object) {
  %class = call ptr @class(${ref} %object)
  %mirror = call ${ref} @mirror(ptr %class)
  ret ${ref} %mirror
}

early i32 @layout(${ref} %object) {
  %class = call ptr @class(${ref} %object)
  %layout = call i32 @class_int(ptr %class, i64 ${class_layout})
  ret i32 %layout
}

early i1 @vm.is_array(${ref} %object) {
  %layout = call i32 @layout(${ref} %object)
  %result = icmp slt i32 %layout, 0
  ret i1 %result
}

early i1 @is_reference_array_layout(i32 %layout) {
  %tag = ashr i32 %layout, ${layout_tag_shift}
  %result = icmp eq i32 %tag, ${layout_reference_tag}
  ret i1 %result
}

early i1 @vm.is_reference_array(${ref} %object) {
  %layout = call i32 @layout(${ref} %object)
  %result = call i1 @is_reference_array_layout(i32 %layout)
  ret i1 %result
}

early i32 @vm.element_shift(${ref} %array) {
  %layout = call i32 @layout(${ref} %array)
  %shift = and i32 %layout, 63
  ret i32 %shift
}

; 4 is `newarray`'s code for booleans.
early i1 @vm.is_boolean_array(${ref} %array) {
  %layout = call i32 @layout(${ref} %array)
  %shifted = lshr i32 %layout, ${layout_type_shift}
  %type = trunc i32 %shifted to i8
  %result = icmp eq i8 %type, 4
  ret i1 %result
}

early i1 @has_flag(ptr %class, i8 %mask) {
  %at = getelementptr i8, ptr %class, i64 ${class_flags}
  %flags = load i8, ptr %at, !invariant.load !1
  %flag = and i8 %flags, %mask
  %result = icmp ne i8 %flag, 0
  ret i1 %result
}

early i1 @vm.has_finalizer(${ref} %object) {
  %class = call ptr @class(${ref} %object)
  %result = call i1 @has_flag(ptr %class, i8 ${has_finalizer})
  ret i1 %result
}

early i1 @vm.is_hidden(${ref} %mirror) {
  %class = call ptr @mirrored(${ref} %mirror)
  %primitive = icmp eq ptr %class, null
  br i1 %primitive, label %no, label %test, !prof !0
test:
  %result = call i1 @has_flag(ptr %class, i8 ${is_hidden})
  ret i1 %result
no:
  ret i1 false
}

early i1 @vm.is_assignable_from(${ref} %wanted, ${ref} %given) {
  %super = call ptr @mirrored(${ref} %wanted)
  %class = call ptr @mirrored(${ref} %given)
  %super.primitive = icmp eq ptr %super, null
  %class.primitive = icmp eq ptr %class, null
  %primitive = or i1 %super.primitive, %class.primitive
  br i1 %primitive, label %compare, label %test
test:
  %result = call i1 @is_subtype(ptr %class, ptr %super)
  ret i1 %result
compare:
  %same = icmp eq ${ref} %wanted, %given
  ret i1 %same
}

; The VM makes an array's superclass its element's superclass's array, so those go up to `Object`. 512 is the access
; flag of an interface.
late ${ref} @vm.superclass(${ref} %mirror) | memory(none) willreturn {
entry:
  %first = call ptr @mirrored(${ref} %mirror)
  %primitive = icmp eq ptr %first, null
  br i1 %primitive, label %none, label %kind
kind:
  %layout = call i32 @class_int(ptr %first, i64 ${class_layout})
  %array = icmp slt i32 %layout, 0
  %access.at = getelementptr i8, ptr %first, i64 ${class_access}
  %access = load i16, ptr %access.at
  %flag = and i16 %access, 512
  %interface = icmp ne i16 %flag, 0
  br i1 %array, label %up, label %instance
instance:
  br i1 %interface, label %none, label %up
up:
  %class = phi ptr [%first, %kind], [%first, %instance], [%super, %above]
  %super = call ptr @class_pointer(ptr %class, i64 ${class_super})
  %root = icmp eq ptr %super, null
  br i1 %root, label %none, label %above
above:
  %super.layout = call i32 @class_int(ptr %super, i64 ${class_layout})
  %still = icmp slt i32 %super.layout, 0
  br i1 %still, label %up, label %found
found:
  %result = call ${ref} @mirror(ptr %super)
  ret ${ref} %result
none:
  ret ${ref} null
}

late i1 @initialized(ptr %class) | willreturn {
  %state.at = getelementptr i8, ptr %class, i64 ${class_state}
  %state = load atomic i8, ptr %state.at acquire, align 1
  %done = icmp eq i8 %state, ${fully_initialized}
  %initializer.at = getelementptr i8, ptr %class, i64 ${class_initializer}
  %initializer = load volatile ptr, ptr %initializer.at
  %thread = call ptr @thread(i64 0)
  %mine = icmp eq ptr %initializer, %thread
  %ready = or i1 %done, %mine
  ret i1 %ready
}

; An inflated lock has moved the hash out of the header.
late i32 @vm.known_hash(${ref} %object) | memory(inaccessiblemem: read) willreturn {
  %mark = load atomic i64, ${ref} %object monotonic, align 8
  %monitor = and i64 %mark, ${mark_monitor}
  %inflated = icmp ne i64 %monitor, 0
  %shifted = lshr i64 %mark, ${mark_hash_shift}
  %masked = and i64 %shifted, ${mark_hash_mask}
  %hash = trunc i64 %masked to i32
  %result = select i1 %inflated, i32 0, i32 %hash
  ret i32 %result
}
