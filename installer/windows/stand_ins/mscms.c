/* Qt asks for the screen's colour profile. Told that there is none, it uses sRGB. */
#include <stddef.h>

void *OpenColorProfileW(void) { return NULL; }
void *WcsCreateIccProfile(void) { return NULL; }
int GetColorProfileFromHandle(void) { return 0; }
int CloseColorProfile(void) { return 1; }
