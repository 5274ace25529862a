// As the C programs beside it, in Hare: each has its bug unless its first argument is 1.
type header = struct { kind: u8, length: u16 };
type missing = !void;
type node = struct { next: nullable *node, key: int };

export fn out_of_bounds_length_prefix(mended: int, claimed: u8) size = {
	let packet: [6]u8 = [claimed, 1, 2, 3, 4, 5];
	if (packet[0]: size + mended: size > len(packet)) return 0;
	return len(packet[1..1 + packet[0]]);
};

export fn out_of_bounds_last_of_nothing(mended: int, count: size) int = {
	let items: [4]int = [7...];
	const used = items[..count % 5];
	return if (mended == 1 && len(used) == 0) 0 else used[len(used) - 1];
};

export fn out_of_bounds_static_append(mended: int, count: u8) size = {
	let room: [4]u8 = [0...];
	let used = room[..0];
	for (let i = 0u8; i < count && len(used) + mended: size <= len(room); i += 1) {
		static append(used, i);
	};
	return len(used);
};

export fn out_of_bounds_after_deleting(mended: int, key: int) size = {
	let items: []int = alloc([1, 2, 3]);
	defer free(items);
	const count = len(items);
	for (let i = 0z; i < (if (mended == 1) len(items) else count); i += 1) {
		if (items[i] == key) delete(items[i]);
	};
	return len(items);
};

export fn out_of_bounds_unchecked_array(mended: int, index: size) u8 = {
	let bytes: [8]u8 = [1...];
	const unbounded = &bytes: *[*]u8;
	return if (index <= 8 - mended: size) unbounded[index] else 0;
};

export fn use_after_free_view_kept_across_append(mended: int, extra: u8) int = {
	let items: []int = alloc([1, 2]);
	defer free(items);
	const view = items[..1];
	for (let i = 0u8; i < extra % 4; i += 1) append(items, 3);
	return if (mended == 1) items[0] else view[0];
};

export fn double_free_beside_a_defer(mended: int, key: int) int = {
	const item = alloc(node { next = null, key = key });
	defer free(item);
	if (key == 404 && mended == 0) free(item);
	return 0;
};

fn checked(number: int) (int | missing) = if (number < 0) missing else number;

fn doubled(mended: int, number: int) (int | missing) = {
	if (mended == 1) checked(number)?;
	let scratch: []int = alloc([0...], 8);
	scratch[7] = checked(number)? * 2;
	defer free(scratch);
	return scratch[7];
};

export fn leak_before_the_defer(mended: int, number: int) bool = doubled(mended, number) is int;

export fn assertion_of_an_error(mended: int, number: int) int =
	if (number < mended - 1) 0 else checked(number)!;

export fn assertion_of_a_nullable_pointer(mended: int, linked: int) int = {
	let last = node { next = null, key = 1 };
	const first = node { next = if (linked > 0) &last else null, key = 2 };
	return if (linked >= mended) (first.next as *node).key else 0;
};

export fn assertion_on_a_name(mended: int, choice: size) void = {
	const names = ["get", "put", "post", ""];
	const name = names[choice % 4];
	switch (name) {
	case "get", "put" => void;
	case => assert(name == "post" || (mended == 1 && name == ""), "unknown method");
	};
};

export fn assertion_after_inserting(mended: int, at: size) void = {
	let items: []header = alloc([header { kind = 1, length = 300 }...], 3);
	defer free(items);
	insert(items[at % 3], header { kind = 2, length = 5 });
	assert(items[at % 3 + 1 - mended: size].length == 5 && items[3].length == 300);
};

export fn assertion_in_a_slice_of_any_length(mended: int, count: u16, index: u16) void = {
	if (index >= count) return;
	let items: []u8 = alloc([9...], count);
	defer free(items);
	items[0] = 0;
	assert(items[index] == 9 || (mended == 1 && index == 0));
};

export fn assertion_in_a_repeated_word(mended: int, count: u8, index: u8) void = {
	if (index >= count) return;
	let items: []u32 = alloc([0x01020304...], count);
	defer free(items);
	items[0] = 0;
	assert(items[index] == 0x01020304 || (mended == 1 && index == 0));
};

export fn division_by_zero_averaging_nothing(mended: int, items: []u8) size = {
	let sum = 0z;
	for (let item .. items) sum += item;
	return if (mended == 1 && len(items) == 0) 0 else sum / len(items);
};

export fn out_of_bounds_pair_at_the_end(mended: int, text: []u8) size = {
	let count = 0z;
	for (let i = 0z; i + mended: size < len(text); i += 1) {
		if (text[i] == '\r' && text[i + 1] == '\n') count += 1;
	};
	return count;
};

export fn out_of_bounds_copy_into_an_array(mended: int, text: []u8) u8 = {
	let copy: [16]u8 = [0...];
	if (len(text) > len(copy) + 1 - mended: size) return 0;
	copy[..len(text)] = text;
	return copy[0];
};

fn digits(mended: int, number: u8) []u8 = {
	static let lasting: [2]u8 = [0...];
	let passing: [2]u8 = [0...];
	let text = if (mended == 1) lasting[..] else passing[..];
	text[0] = '0' + number % 10;
	return text;
};

export fn use_after_return_of_a_slice(mended: int, number: u8) u8 = digits(mended, number)[0];
