/* What can be asked of a platform and of a device. */
#ifndef LUNACL_DEVICE_INFO_H
#define LUNACL_DEVICE_INFO_H

#include "base/info.h"

extern const InfoField platform_info[], device_info[];
extern const Constant queue_property_names[];

#endif
