use io;

// A stream that reads the given bytes, and takes whatever is written to it.
type qsym_source = struct { table: nullable *io::vtable, bytes: []u8, at: size };

let qsym_sources: [16]qsym_source = [qsym_source { table = null, bytes = [], at = 0 }...];
let qsym_count: size = 0;
let qsym_table: io::vtable = io::vtable { reader = &qsym_read, writer = &qsym_write, ... };

fn qsym_read(stream: *io::stream, buffer: []u8) (size | io::EOF | io::error) = {
	const source = stream: *qsym_source;
	if (source.at == len(source.bytes)) {
		return io::EOF;
	};
	let count = 0z;
	for (count < len(buffer) && source.at < len(source.bytes); count += 1) {
		buffer[count] = source.bytes[source.at];
		source.at += 1;
	};
	return count;
};

fn qsym_write(stream: *io::stream, buffer: const []u8) (size | io::error) = len(buffer);

export fn qsym_stream(bytes: []u8) *io::stream = {
	const source = &qsym_sources[qsym_count % len(qsym_sources)];
	qsym_count += 1;
	*source = qsym_source { table = &qsym_table, bytes = bytes, at = 0 };
	return source: *io::stream;
};

export fn qsym_handle(bytes: []u8) io::handle = qsym_stream(bytes);
