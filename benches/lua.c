/* A large program with no inputs: calls, tables, strings and garbage, in Lua's own interpreter. */
#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

static const char script[] =
	"local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
	"local t = {} for i = 1, 20000 do t[i] = (i * 7919) % 10007 end table.sort(t)\n"
	"local s = {} for i = 1, 20000 do s[#s + 1] = tostring(i) end\n"
	"local n = 0 for w in table.concat(s, ' '):gmatch('%d+') do n = n + #w end\n"
	"print(fib(29), t[100], n)\n";

int main(void) {
	lua_State *state = luaL_newstate();

	luaL_openlibs(state);
	int failed = luaL_dostring(state, script);
	lua_close(state);
	return failed;
}
