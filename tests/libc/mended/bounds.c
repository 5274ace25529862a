/* Indices, lengths and sizes. */
#include "mended.h"
#include <time.h>

int out_of_bounds_echo_of_a_claimed_length(int mended, unsigned short claimed)
{
	char record[20] = "ping", *reply;

	if (mended && claimed > sizeof record)
		return -1;
	reply = malloc(claimed + 3);
	memcpy(reply + 3, record, claimed);
	free(reply);
	return 0;
}

int out_of_bounds_negative_length(int mended, int length)
{
	char source[32] = "", target[32];

	if (length > 32 || (mended && length < 0))
		return -1;
	memcpy(target, source, length);
	return 0;
}

int out_of_bounds_signed_char_index(int mended, char byte)
{
	static int counts[256];

	return ++counts[mended ? (unsigned char)byte : byte];
}

int out_of_bounds_magnitude_of_the_least_hash(int mended, int hash)
{
	static char buckets[13];

	return buckets[mended ? (unsigned)hash % 13 : abs(hash) % 13];
}

int out_of_bounds_trimming_an_empty_line(int mended)
{
	char line[6];
	size_t length;

	ANY_STRING(line);
	length = strlen(line);
	while ((!mended || length) && line[length - 1] == ' ')
		line[--length] = 0;
	return length;
}

int out_of_bounds_escape_before_the_terminator(int mended)
{
	char text[6], *at = text;
	int count = 0;

	ANY_STRING(text);
	for (; *at; at++, count++)
		if (*at == '\\' && (!mended || at[1]))
			at++;
	return count;
}

int out_of_bounds_cut_multibyte_character(int mended)
{
	unsigned char text[5];
	int sum = 0;

	ANY(text);
	for (int at = 0; at < 5;) {
		int length = text[at] < 0x80 ? 1 : text[at] < 0xe0 ? 2 : 3;

		if (mended && at + length > 5)
			return -1;
		while (length--)
			sum += text[at++];
	}
	return sum;
}

int out_of_bounds_accumulated_snprintf(int mended, unsigned first, unsigned second)
{
	char text[8];
	size_t used = snprintf(text, sizeof text, "%u,", first);

	if (mended && used >= sizeof text)
		return -1;
	return snprintf(text + used, sizeof text - used, "%u", second);
}

size_t out_of_bounds_unterminated_by_strncpy(int mended)
{
	char name[12], copy[8];

	ANY_STRING(name);
	strncpy(copy, name, sizeof copy);
	if (mended)
		copy[sizeof copy - 1] = 0;
	return strlen(copy);
}

void out_of_bounds_no_room_for_the_separator(int mended)
{
	char folder[5], name[4], *path;

	ANY_STRING(folder);
	ANY_STRING(name);
	path = malloc(strlen(folder) + strlen(name) + 1 + mended);
	sprintf(path, "%s/%s", folder, name);
	free(path);
}

void out_of_bounds_hexadecimal_of_a_signed_char(int mended, char byte)
{
	char text[3];

	sprintf(text, "%02x", mended ? byte & 0xff : byte);
}

int out_of_bounds_image_area_wraps(int mended, unsigned width, unsigned height)
{
	char *pixels;

	if (!width || !height || width > 70000 || height > 70000 || (mended && (width > 99 || height > 99)))
		return -1;
	pixels = malloc(width * height);
	pixels[(size_t)width * height - 1] = 0;
	free(pixels);
	return 0;
}

void out_of_bounds_rounding_up_wraps(int mended, unsigned size)
{
	unsigned rounded = (size + 15) & ~15u;
	char *block;

	if (!size || (mended && rounded < size))
		return;
	block = malloc(rounded);
	block[size - 1] = 0;
	free(block);
}

int out_of_bounds_distance_before_the_window(int mended, unsigned char distance, unsigned char length)
{
	char window[24] = "literals", *out = window + 8;

	if (!distance || length > 16 || (mended && distance > 8))
		return -1;
	for (; length--; out++)
		*out = out[-distance];
	return window[9];
}

void out_of_bounds_growth_counted_in_bytes(int mended, unsigned char count)
{
	size_t room = 2;
	int *items = malloc(room * sizeof *items);

	for (size_t used = 0; used < count % 12; used++) {
		if (used == room)
			room *= 2, items = realloc(items, room * (mended ? sizeof *items : 2));
		items[used] = used;
	}
	free(items);
}

void out_of_bounds_flexible_member(int mended, unsigned short count)
{
	struct packet { int count; short items[]; } *packet = malloc((mended ? sizeof *packet : 0) + count * sizeof(short));

	if (count)
		packet->items[count - 1] = 1;
	free(packet);
}

int out_of_bounds_variable_length_array(int mended, unsigned char count)
{
	int sums[count % 16 + 1 + mended];

	for (int at = 0; at <= count % 16 + 1; at++)
		sums[at] = at;
	return sums[0];
}

int out_of_bounds_nan_passes_both_limits(int mended, float level)
{
	static char shades[11];

	if (mended ? !(level >= 0 && level <= 1) : level < 0 || level > 1)
		return -1;
	return shades[(int)(level * 10)];
}

int out_of_bounds_parsed_month(int mended)
{
	static const char days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	char text[4];
	int month;

	ANY_STRING(text);
	month = atoi(text);
	return month > 12 || month < mended ? -1 : days[month - 1];
}

int out_of_bounds_search_past_the_last_key(int mended, int key)
{
	static const int keys[] = {2, 3, 5, 7, 11, 13};
	int low = 0, high = 6 - mended;

	while (low <= high) {
		int middle = (low + high) / 2;

		if (keys[middle] == key)
			return middle;
		if (keys[middle] < key)
			low = middle + 1;
		else
			high = middle - 1;
	}
	return -1;
}

void out_of_bounds_removal_moves_one_too_many(int mended, unsigned index)
{
	long items[6] = {0};

	if (index < 6)
		memmove(items + index, items + index + 1, (6 - index - mended) * sizeof *items);
}

int out_of_bounds_row_of_a_large_grid(int mended, unsigned row, unsigned column, unsigned other)
{
	static int grid[1000][1000];

	if (row > 1000 - mended || column >= 1000 || other >= 1000)
		return -1;
	grid[row][column] = 1;
	return grid[other][column];
}

static int sum_of(int count, ...)
{
	va_list values;
	int sum = 0;

	va_start(values, count);
	while (count--)
		sum += va_arg(values, int);
	return sum;
}

int out_of_bounds_more_arguments_than_were_passed(int mended, unsigned count)
{
	return count <= 3 - mended ? sum_of(count, 10, 20) : 0;
}

int out_of_bounds_word_at_a_time(int mended)
{
	char *name = strdup("abcde");
	unsigned hash = 0;

	for (size_t at = 0; at + (mended ? 3 : 0) < 6; at += 4)
		hash ^= *(unsigned *)(name + at);
	free(name);
	return hash;
}

int out_of_bounds_scanning_a_long_into_an_int(int mended)
{
	int number;

	return sscanf("12", mended ? "%d" : "%ld", &number);
}

void out_of_bounds_aligned_by_hand(int mended, unsigned char skip)
{
	char *block = malloc(16 + 8 + (mended ? 7 : 0));
	char *aligned = (char *)(((uintptr_t)block + skip % 16 + 7) / 8 * 8);

	memset(aligned, 0, mended ? 8 : 9);
	free(block);
}

int out_of_bounds_time_of_day(int mended)
{
	char text[8];
	time_t now = time(NULL);

	return strftime(text, sizeof text + !mended, "%T", localtime(&now));
}

int out_of_bounds_terminator_after_a_full_read(int mended)
{
	char input[9], text[8];
	FILE *stream = fmemopen(input, sizeof input, "r");

	ANY(input);
	text[fread(text, 1, sizeof text - mended, stream)] = 0;
	return fclose(stream);
}

void out_of_bounds_cursor_rebased_by_a_difference(int mended, unsigned char used)
{
	char *old = calloc(8, 1), *cursor = old + used % 9, *new = malloc(8 + mended);

	cursor += new - old;
	*cursor = 0;
	free(old);
	free(new);
}
