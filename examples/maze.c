/* Walk from S to E in 28 moves of u, d, l and r. Walking into a wall loses; turning back is allowed. */
enum { MOVES = 28 };

static const char maze[7][14] = {
	"#############",
	"#S#     #   #",
	"# # ### # # #",
	"#   #   # #E#",
	"### # ### ###",
	"#   #       #",
	"#############",
};

int walk(const char *moves)
{
	int row = 1, column = 1;

	for (int i = 0; i < MOVES; i++) {
		switch (moves[i]) {
		case 'u': row--; break;
		case 'd': row++; break;
		case 'l': column--; break;
		case 'r': column++; break;
		default: return 0;
		}
		if (maze[row][column] == '#')
			return 0;
		if (maze[row][column] == 'E')
			goto escaped;
	}
	return 0;
escaped:
	return 1;
}
