/* Files that only this user may write, as the kernel cache needs. */
#ifndef LUNACL_WINDOWS_PRIVACY_H
#define LUNACL_WINDOWS_PRIVACY_H

#include "os/windows_text.h"

/* Fills the attributes for a new file or folder. Free their descriptor with LocalFree. */
bool windows_private_attributes(SECURITY_ATTRIBUTES *attributes);

/* The handle needs the right READ_CONTROL. */
bool windows_is_private(HANDLE file);

#endif
