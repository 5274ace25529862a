use strconv;
use strings;

// Reads a ratio such as "3/4" as a percentage.
export fn percent(text: str) (u32 | strconv::error) = {
	const (above, below) = strings::cut(text, "/");
	return strconv::stou16(above)?: u32 * 100 / strconv::stou16(below)?;
};
