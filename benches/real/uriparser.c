#include <uriparser/Uri.h>

void target(unsigned char *data, size_t size) {
    UriUriA uri;
    if (uriParseSingleUriExA(&uri, (char *)data, (char *)data + size, NULL) == URI_SUCCESS)
        uriFreeUriMembersA(&uri);
}
