"""The directory's pages, for editors."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from appliance.errors import NewswatchError, naming
from appliance.formats import packing
from appliance.service.accounts.access import Request, requires
from appliance.service.accounts.models import Role
from appliance.service.directory.models import Name, Record, key_of
from appliance.service.editing import directory

for_editors = requires(Role.EDITOR)


@for_editors
def listing(request: Request) -> HttpResponse:
    records, asked = Record.objects.all(), request.GET.get("q", "").strip()[:100]
    if asked:
        named = Name.objects.filter(key__contains=key_of(asked)).values("record")
        records = records.filter(pk__in=named) | records.filter(group__icontains=asked)
    page = Paginator(records, 50).get_page(request.GET.get("page"))
    return render(request, "directory/list.html", {"page": page, "asked": asked})


@for_editors
def edit(request: Request, id: int | None = None) -> HttpResponse:
    record = get_object_or_404(Record, pk=id) if id else Record()
    if id and "delete" in request.POST:
        directory.delete(record)
        return redirect("directory")
    form = directory.RecordForm(request.POST if request.method == "POST" else None, instance=record)
    if form.is_valid():
        directory.save(form)
        messages.success(request, _("Saved."))
        return redirect("directory")
    return render(request, "directory/edit.html", {"form": form, "record": record})


@for_editors
@require_POST
def upload(request: Request) -> HttpResponse:
    if file := request.FILES.get("table"):
        try:
            with naming(file.name):
                content = packing.unpack(file.read(directory.MAX_BYTES + 1), file.name or "", directory.MAX_BYTES)
                added, changed, flaws = directory.import_table(content)
        except NewswatchError as error:
            messages.error(request, str(error))
        else:
            counts = {"added": added, "changed": changed}
            messages.success(request, _("Names added: %(added)d. Changed: %(changed)d.") % counts)
            if flaws:
                messages.error(request, f"{file.name}: {flaws}")
    return redirect("directory")
