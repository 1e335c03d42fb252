#include "server/http/service.h"

#include "server/intake.h"

struct service *service_new(struct farm *farm, const struct limits *limits)
{
    struct service *service = mem_alloc(1, sizeof *service);
    service->farm = farm;
    service->limits = *limits;
    service->intake = intake_new(farm);
    return service;
}

void service_free(struct service *service)
{
    intake_free(service->intake);
    free(service);
}
