from django.urls import path

from appliance.service.channels import views

urlpatterns = [
    path("channels/", views.overview, name="channels"),
    path("channels/airings/<number:id>/again/", views.run_airing_again, name="airing-again"),
    path("channels/faults/<number:id>/again/", views.run_fault_again, name="fault-again"),
]
